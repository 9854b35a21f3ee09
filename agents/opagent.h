/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libopagent: how a JIT compiler tells OProfile of the code that it generates. Link with -lopagent,
 * from LIBDIR/oprofile. Any thread may call. What takes a handle gives 0, or -1 and sets errno.
 */
#ifndef OPAGENT_H
#define OPAGENT_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void *op_agent_t;

/* The code from `vma` up to the next entry's is of this line. */
struct debug_line_info {
	unsigned long vma;
	unsigned int lineno;
	char const *filename;
};

/* Begin /tmp/.oprofile/jitdump/PID.dump. NULL, with errno, on failure. */
op_agent_t op_open_agent(void);
/* The handle is freed, even if this fails. */
int op_close_agent(op_agent_t hdl);

/* Announce a function that runs at `vma`. With NULL for `code`, it cannot be disassembled. */
int op_write_native_code(op_agent_t hdl, char const *symbol_name, uint64_t vma, void const *code,
			 unsigned int code_size);
/* Give the lines of the function that was last announced with this `code`. */
int op_write_debug_line_info(op_agent_t hdl, void const *code, size_t nr_entry,
			     struct debug_line_info const *compile_map);
/* The function at `vma` will not run again. */
int op_unload_native_code(op_agent_t hdl, uint64_t vma);

int op_major_version(void);
int op_minor_version(void);

#ifdef __cplusplus
}
#endif

#endif
