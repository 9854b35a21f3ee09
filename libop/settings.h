// What to record, as opcontrol, operf and oprofiled all take it.
#pragma once

#include "libop/events/spec.h"
#include "libop/keep.h"
#include "libutil/text.h"

#define OP_DEFAULT_SESSION_DIR "/var/lib/oprofile"
#define OP_LOCAL_SESSION_DIR "oprofile_data"
#define OP_ALL_CALLERS UINT32_MAX
#define OP_LEAST_STACK_BYTES 64
#define OP_MOST_STACK_BYTES 1048576 // The driver's limit.
#define OP_MOST_PERF_STACK_BYTES 65528
#define OP_DEFAULT_STACK_BYTES OP_MOST_PERF_STACK_BYTES

// How reports show a session by default. Stored in sessions.
enum op_separation {
	OP_SEPARATE_LIB = 1,
	OP_SEPARATE_KERNEL = 2,
	OP_SEPARATE_THREAD = 4,
	OP_SEPARATE_CPU = 8,
};

enum op_source_choice {
	OP_SOURCE_AUTO,
	OP_SOURCE_DRIVER,
	OP_SOURCE_PERF,
};

/** A zeroed one holds the defaults. */
struct op_settings {
	char *session_dir; // NULL for the default.
	struct op_event_specs events;
	unsigned int separation;
	char *vmlinux;		  // NULL for none.
	struct op_strings images; // Keep only these binaries' samples; empty for all.
	uint64_t buffer_size, buffer_watershed, cpu_buffer_size; // For the driver.
	uint32_t callers; // How many to record for each sample, or OP_ALL_CALLERS.
	uint64_t kernel_start, kernel_end;
	struct op_keep keep; // For the daemon.
	enum op_source_choice source;
	uint32_t stack_bytes; // 0 for the default.
	bool off_cpu;	      // Also record the time that threads wait.
};

enum op_setting {
	OP_SET_SESSION_DIR = 1,
	OP_SET_EVENT, // Adds to the events.
	OP_SET_SEPARATE,
	OP_SET_VMLINUX,
	OP_SET_NO_VMLINUX,
	OP_SET_IMAGE,
	OP_SET_BUFFER_SIZE,
	OP_SET_BUFFER_WATERSHED,
	OP_SET_CPU_BUFFER_SIZE,
	OP_SET_CALLGRAPH,
	OP_SET_KERNEL_RANGE,
	OP_SET_KEEP,
	OP_SET_SOURCE,
	OP_SET_STACK_BYTES,
	OP_SET_OFF_CPU, // The value is a yes or a no, or nothing for yes.
	OP_SETTING_END,
};

void op_settings_release(struct op_settings *settings);
/** Apply one setting as a user types it. Paths are made absolute. */
struct op_error *op_settings_set(struct op_settings *settings, enum op_setting which,
				 const char *value);
/** The same for one that was saved, and so must not depend on the files in this directory. */
struct op_error *op_settings_restore(struct op_settings *settings, enum op_setting which,
				     const char *value);
const char *op_settings_session_dir(const struct op_settings *settings);
uint32_t op_settings_stack_bytes(const struct op_settings *settings);
const char *op_source_choice_name(enum op_source_choice choice);

struct op_error *op_parse_separation(const char *list, unsigned int *ret);
/** The index of a word, in any letter case, among `words`, which end in NULL. */
struct op_error *op_parse_word(const char *what, const char *text, const char *const *words,
			       unsigned int *ret);
/** The bits of a comma list of words: bit N for `words[N]`, which ends in NULL. */
struct op_error *op_parse_word_list(const char *what, const char *list, const char *const *words,
				    unsigned int *ret);
