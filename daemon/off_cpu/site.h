// Where a thread waits: its stack, to which time is charged. The files that the stack needs may
// still be opening, and then the charges are held until they are.
#pragma once

#include "daemon/journal.h"
#include "daemon/waiting.h"

// The events of a recording of waits.
enum {
	OP_OFF_CPU_EVENT,
	OP_ON_CPU_EVENT
};

struct op_site;

// A name that stands for a whole stack.
enum op_bare_site {
	OP_SITE_STACKLESS,
	OP_SITE_NEW_THREAD,
	OP_BARE_SITES,
};

struct op_sites {
	const struct op_attributor *attributor; // The lane's.
	struct op_process_table *processes;
	struct op_journal *journal;
	uint32_t callers;

	struct op_attribution scratch;
	struct op_binding *names[OP_BARE_SITES];
	TAILQ_HEAD(, op_site) pending;
	size_t pending_bytes;
};

struct op_charge {
	uint64_t from, to;
	uint32_t cpu;
	enum op_state state;
};

/** The fields above `scratch` must be set, and the rest zeroed. */
OP_MUST_CHECK bool op_sites_init(struct op_sites *sites);
void op_sites_release(struct op_sites *sites);
/** Try the pending ones again. */
struct op_error *op_sites_retry(struct op_sites *sites);
/** Whether one that was made by `time` is still pending. */
bool op_sites_wait(const struct op_sites *sites, uint64_t time);

/** Of a switch out that has a stack. *ret is the caller's even after an error. */
struct op_error *op_site_new(struct op_sites *sites, const struct op_record *record,
			     struct op_task *task, struct op_site **ret);
struct op_error *op_site_new_bare(struct op_sites *sites, enum op_bare_site kind, uint64_t time,
				  struct op_task *task, struct op_site **ret);
struct op_site *op_site_ref(struct op_site *site);
void op_site_unref(struct op_site *site); // Accepts NULL.
/**
 * Its registers, if its stack was cut at a page that the kernel could not copy; otherwise NULL. A
 * buffer on the stack that is yet to be read into has such pages.
 */
const struct op_registers *op_site_registers(const struct op_site *site);
/** Later charges go to `task`, which is the same thread under a new name. */
void op_site_rename(struct op_site *site, struct op_task *task);
struct op_error *op_site_charge(struct op_sites *sites, struct op_site *site,
				struct op_charge charge);
