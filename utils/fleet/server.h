// One ClickHouse server, spoken to over HTTP. Its distributed tables reach the other shards.
#pragma once

#include "libutil/buffer.h"
#include "libutil/notice.h"
#include "libutil/text.h"

#define OP_SERVER_VARIABLE "OPROFILE_FLEET_SERVER"
#define OP_PASSWORD_VARIABLE "OPROFILE_FLEET_PASSWORD"

struct op_fleet_server;

/** Its pointers are borrowed for as long as the server is open. */
struct op_fleet_address {
	const char *url;
	const char *password;		// Or NULL.
	const char *database;		// Where bare names of tables are; or NULL.
	uint64_t patience;		// For how long it may be silent; 0 is for ever.
	const struct op_notices *trace; // Hears each statement; or NULL.
};

/** Also makes sure that it is ClickHouse that answers. */
struct op_error *op_fleet_connect(const struct op_fleet_address *address,
				  struct op_fleet_server **ret);
void op_fleet_server_free(struct op_fleet_server *server); // Accepts NULL.
OP_DEFINE_AUTO(op_fleet_server)

/** Run one statement. An insert is on its shards when this returns. `answer` may be NULL. */
struct op_error *op_fleet_run(struct op_fleet_server *server, const struct op_buffer *sql,
			      struct op_buffer *answer);
/** Run an insert whose rows are in gzip's format. If it fails, some may have gone in. */
struct op_error *op_fleet_insert(struct op_fleet_server *server, const char *sql,
				 const struct op_buffer *rows);

#define OP_MOST_ANSWER_NUMBERS 4

/** Each number is read in both ways. */
struct op_answer_row {
	uint64_t numbers[OP_MOST_ANSWER_NUMBERS];
	double reals[OP_MOST_ANSWER_NUMBERS];
	const char *text;
};
OP_DEFINE_VECTOR(op_answer_rows, struct op_answer_row)

/** A zeroed one is empty. */
struct op_answer {
	struct op_answer_rows rows;
	struct op_answer_row totals; // After WITH TOTALS.
	struct op_buffer body;
};

void op_answer_release(struct op_answer *answer);
/** Run a SELECT of that many numbers, and then perhaps a text. Its FORMAT is added. */
struct op_error *op_fleet_select(struct op_fleet_server *server, struct op_buffer *sql,
				 size_t numbers, struct op_answer *ret);
