#include "utils/fleet/ledger.h"

#include <inttypes.h>

#include "utils/fleet/sql.h"

// A server takes statements of up to 256 KB.
#define MOST_KEYS_AT_ONCE 5000

static void add_hosts(struct op_buffer *sql, const struct op_strings *hosts)
{
	OP_VECTOR_FOR_EACH(host, &hosts->list) {
		op_buffer_printf(sql, host == hosts->list.items ? "host IN (" : ", ");
		op_sql_name(sql, *host);
	}
	op_buffer_printf(sql, ")");
}

struct op_error *op_ledger_look_up(struct op_fleet_server *server, const struct op_strings *hosts,
				   const struct op_u64s *keys, struct op_id_map *known)
{
	for (size_t first = 0; first < keys->count; first += MOST_KEYS_AT_ONCE) {
		OP_SCOPED(op_buffer) sql = { 0 };
		OP_SCOPED(op_answer) answer = { 0 };
		op_buffer_printf(&sql, "SELECT DISTINCT id FROM uploads ARRAY JOIN "
				       "arrayPushBack(replaces, segment) AS id\nWHERE ");
		add_hosts(&sql, hosts);
		for (size_t i = first; i < OP_MIN(keys->count, first + MOST_KEYS_AT_ONCE); i++)
			op_buffer_printf(&sql, "%s%" PRIu64, i == first ? " AND id IN (" : ",",
					 keys->items[i]);
		op_buffer_printf(&sql, ")");
		OP_TRY(op_fleet_select(server, &sql, 1, &answer));
		OP_VECTOR_FOR_EACH(row, &answer.rows)
			OP_TRY_ALLOC(op_id_map_insert(known, row->numbers[0]));
	}
	return NULL;
}

// An entry is one row, so that no failure can part an upload from what it replaces.
void op_ledger_add(struct op_buffer *entries, const struct op_ledger_entry *entry)
{
	const struct op_segment_header *header = entry->header;
	const struct op_recording *recording = &header->recording;
	op_buffer_printf(entries,
			 entries->size ?
				 ",\n(" :
				 "INSERT INTO uploads (host, segment, upload, replaces, "
				 "events, since, until, boot_id, end_ns, is_lost) VALUES\n(");
	op_sql_name(entries, recording->host.name);
	op_buffer_printf(entries, ", %" PRIu64 ", %" PRIu64 ", [", op_ledger_key(&header->id),
			 entry->upload);
	for (size_t i = 0; entry->upload && i < header->replaces.count; i++)
		op_buffer_printf(entries, "%s%" PRIu64, i ? "," : "",
				 op_ledger_key(&header->replaces.items[i]));
	op_buffer_printf(entries, "], [");
	for (size_t i = 0; i < entry->events.list.count; i++) {
		op_buffer_add(entries, ",", i > 0);
		op_sql_name(entries, entry->events.list.items[i]);
	}
	op_buffer_printf(entries, "], '%010" PRIu64 "', '%010" PRIu64 "', ",
			 entry->wall.start / OP_SECOND, entry->wall.end / OP_SECOND);
	op_sql_name(entries, recording->host.boot_id);
	op_buffer_printf(entries, ", %" PRIu64 ", %d)", entry->end, entry->is_lost);
}

struct op_error *op_ledger_commit(struct op_fleet_server *server, struct op_buffer *entries)
{
	OP_SCOPED(op_buffer) sql = *entries;
	*entries = (struct op_buffer){ 0 };
	return sql.size || sql.failed ? op_fleet_run(server, &sql, NULL) : NULL;
}

struct op_error *op_ledger_reaches(struct op_fleet_server *server, const struct op_strings *hosts,
				   struct op_horizon horizon, bool *ret, uint64_t *sent_until)
{
	OP_SCOPED(op_buffer) sql = { 0 };
	OP_SCOPED(op_answer) answer = { 0 };
	op_buffer_printf(&sql, "SELECT countIf(end_ns = %" PRIu64 " AND boot_id = ", horizon.time);
	op_sql_name(&sql, horizon.boot_id);
	op_buffer_printf(&sql,
			 "), maxIf(toUInt32(until), toUInt32(until) <= %" PRIu64
			 ")\nFROM uploads WHERE ",
			 horizon.wall / OP_SECOND);
	add_hosts(&sql, hosts);
	OP_TRY(op_fleet_select(server, &sql, 2, &answer));
	*ret = answer.rows.count && answer.rows.items[0].numbers[0];
	*sent_until = answer.rows.count ? answer.rows.items[0].numbers[1] * OP_SECOND : 0;
	return NULL;
}
