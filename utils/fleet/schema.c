#include "utils/fleet/schema.h"

#include "utils/fleet/sql.h"

// In this order, a stack's rows of one hour lie together, where compression finds them.
#define SENT_SAMPLES                                                              \
	"(\n"                                                                     \
	"    upload UInt64,\n"                                                    \
	"    time_ms UInt64,\n"                                                   \
	"    time DateTime DEFAULT toDateTime(intDiv(time_ms, 1000)),\n"          \
	"    host String,\n"                                                      \
	"    application String,\n"                                               \
	"    pid UInt32,\n"                                                       \
	"    tid UInt32,\n"                                                       \
	"    comm String,\n"                                                      \
	"    uid UInt32,\n"                                                       \
	"    cgroup String,\n"                                                    \
	"    event String,\n"                                                     \
	"    unit String,\n"                                                      \
	"    state String,\n"                                                     \
	"    stack Array(String),\n"                                              \
	"    function String DEFAULT if(empty(stack), application, stack[-1]),\n" \
	"    count UInt64,\n"                                                     \
	"    weight UInt64\n"                                                     \
	") ENGINE = MergeTree PARTITION BY toDate(time)\n"                        \
	"ORDER BY (event, toStartOfHour(time), host, application, function, cityHash64(stack))"

#define UPLOADS                         \
	"(\n"                           \
	"    host String,\n"            \
	"    segment UInt64,\n"         \
	"    upload UInt64,\n"          \
	"    replaces Array(UInt64),\n" \
	"    events Array(String),\n"   \
	"    since DateTime,\n"         \
	"    until DateTime,\n"         \
	"    boot_id String,\n"         \
	"    end_ns UInt64,\n"          \
	"    is_lost UInt8\n"           \
	") ENGINE = MergeTree PARTITION BY toYYYYMM(until) ORDER BY (host, segment)"

// GLOBAL, so that nothing depends on which shard a row went to: shards may be added at any time.
void op_sql_row_counts(struct op_buffer *sql, const char *uploads_table, const char *among)
{
	op_buffer_printf(sql,
			 "upload GLOBAL IN (\n"
			 "    SELECT max(upload) FROM %s ARRAY JOIN arrayPushBack(replaces, "
			 "segment) AS id\n"
			 "%s%s%s"
			 "    GROUP BY id HAVING min(id = segment))",
			 uploads_table, among ? "    WHERE " : "", among ? among : "",
			 among ? "\n" : "");
}

struct op_error *op_fleet_schema(const char *database, const char *cluster, struct op_strings *ret)
{
	static const struct {
		const char *name, *definition;
	} tables[] = { { "sent_samples", SENT_SAMPLES }, { "uploads", UPLOADS } };
	OP_SCOPED(op_buffer) shards = { 0 };
	op_sql_name(&shards, cluster);
	OP_TRY_ALLOC(!shards.failed &&
		     op_strings_printf(ret, "CREATE DATABASE IF NOT EXISTS %s", database));
	for (size_t i = 0; i < OP_COUNT(tables); i++) {
		const char *name = tables[i].name;
		OP_TRY_ALLOC(op_strings_printf(ret, "CREATE TABLE IF NOT EXISTS %s.%s_local %s",
					       database, name, tables[i].definition));
		OP_TRY_ALLOC(op_strings_printf(
			ret,
			"CREATE TABLE IF NOT EXISTS %s.%s AS %s.%s_local\n"
			"ENGINE = Distributed(%s, %s, %s_local, sipHash64(host))",
			database, name, database, name, op_buffer_text(&shards), database, name));
	}
	OP_AUTO_FREE char *uploads = op_format("%s.uploads", database);
	OP_SCOPED(op_buffer) counts = { 0 };
	OP_TRY_ALLOC(uploads);
	op_sql_row_counts(&counts, uploads, NULL);
	OP_TRY_ALLOC(!counts.failed &&
		     op_strings_printf(ret,
				       "CREATE VIEW IF NOT EXISTS %s.samples AS\n"
				       "SELECT * FROM %s.sent_samples WHERE %s",
				       database, database, op_buffer_text(&counts)));
	return NULL;
}
