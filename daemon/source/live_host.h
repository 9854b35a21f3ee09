// Facts about the machine that we run on.
#pragma once

#include "libdb/model.h"

struct op_host op_live_host(void);
/** Fill in that field alone. */
void op_live_boot_id(struct op_host *host);
struct op_error *op_live_cpus(struct op_u32s *online);
/** What to take off CLOCK_MONOTONIC to get the kernel's own: not 0 in a time namespace. */
uint64_t op_live_clock_offset(void);
/** The number in /proc/sys/kernel/`name`, or `otherwise`. */
long op_live_sysctl(const char *name, long otherwise);
/** The trimmed value on the first line of `text` that starts with `key`. False if there is none. */
bool op_find_field(const char *text, const char *key, char *value, size_t size);
/** Whether we are in the initial pid namespace. */
bool op_live_has_hosts_pids(void);
