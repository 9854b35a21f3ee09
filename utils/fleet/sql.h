// The only ways for a name to get into a statement.
#pragma once

#include "libutil/buffer.h"
#include "libutil/text.h"

/** A string literal of `name` as jsonl has it, with \xNN for what is not printable. */
void op_sql_name(struct op_buffer *sql, const char *name);
/** A condition: that `column` matches one of the patterns, in which * and ? are wild. */
void op_sql_matches(struct op_buffer *sql, const char *column, const struct op_strings *patterns);
/** Refuse a name of a database that would need quotes. */
struct op_error *op_sql_check_identifier(const char *what, const char *name);
