// The files in which runtimes announce their code. Each format is turned into the log's records.
#pragma once

#include "daemon/jit/memory.h"
#include "libdb/jit_log.h"

/** The state of reading one file. A zeroed one is at its start. */
struct op_jit_parser {
	// Set for each call.
	struct op_buffer *out;
	struct op_jit_memory *memory; // May be NULL.
	struct op_jit_window written; // Since the last look at the file, up to its mtime.
	uint64_t now;
	bool reaches_end; // The input ends where the file does.
	bool is_final;	  // And nothing will be added.

	bool has_header, has_foreign_clock;
	uint32_t elf_machine, word_size;
	size_t records;
	const char *fault; // The first thing that was wrong, to follow the file's name.
	bool is_lost;	   // Nothing more can be made of the file.
};

/** Takes one whole item from `in`. False, with any position, if there is none yet. */
typedef bool op_jit_format(struct op_jit_parser *parser, struct op_cursor *in);

op_jit_format op_parse_perf_map, op_parse_jitdump, op_parse_agent_dump;

#define OP_JIT_RECORD_LIMIT (16 * OP_MIB)

static inline void op_jit_note_fault(struct op_jit_parser *parser, const char *fault)
{
	parser->fault = parser->fault ? parser->fault : fault;
}

/** For a record that has no time of its own, and ends at the position of `in`. */
static inline struct op_jit_window op_jit_time_of_writing(const struct op_jit_parser *parser,
							  const struct op_cursor *in)
{
	struct op_jit_window time = parser->written;
	// The file's mtime is that of its last record.
	if (parser->reaches_end && !op_cursor_left(in))
		time.earliest = time.latest;
	return time;
}

static inline void op_jit_emit(struct op_jit_parser *parser, const struct op_jit_record *record)
{
	op_jit_record_encode(parser->out, record);
	parser->records++;
}
