#include "utils/fleet/send.h"

#include <inttypes.h>

#include "libdb/access.h"
#include "libutil/progress.h"
#include "utils/fleet/parcel.h"

#define MOST_ROUNDS 10

struct sender {
	struct op_fleet_server *server;
	const struct op_notices *notices;
	struct op_notices of_reports;
	struct op_strings warnings; // Those that were passed on.
	size_t sent, failed, live;
	uint64_t rows, bytes;
};

struct candidate {
	const struct op_indexed_segment *segment;
	struct op_segment_header header;
};
OP_DEFINE_VECTOR(candidates, struct candidate)

// One look at the session. A roll-up or --keep can outdate it.
struct round {
	struct op_sessions sessions;
	struct candidates candidates;
	struct op_strings hosts; // A machine may have been renamed.
	struct op_id_map known;
};

static void sender_release(struct sender *sender)
{
	op_strings_release(&sender->warnings);
}

static void round_release(struct round *round)
{
	OP_VECTOR_FOR_EACH(candidate, &round->candidates)
		op_segment_ids_release(&candidate->header.replaces);
	candidates_release(&round->candidates);
	op_strings_release(&round->hosts);
	op_id_map_release(&round->known);
	op_sessions_release(&round->sessions);
}

// Each segment has a report of its own, and most would say the same.
static void pass_on_warning(void *context, const char *line)
{
	struct sender *sender = context;
	if (op_is_warning(line) && !op_strings_has(&sender->warnings, line) &&
	    op_strings_add(&sender->warnings, line))
		op_notify(sender->notices, "%s", line);
}

static void give_up_on(struct sender *sender, const char *name, struct op_error *err)
{
	sender->failed++;
	op_notify_error(sender->notices, op_error_within(err, "%s is not sent", name));
}

// The order in which --keep's horizon moves, so that one entry shows all before it to be sent.
static int compare_ends(const void *left, const void *right)
{
	const struct op_indexed_segment *a = ((const struct candidate *)left)->segment,
					*b = ((const struct candidate *)right)->segment;
	int order = OP_COMPARE(a->boot_number, b->boot_number);
	return order ? order : OP_COMPARE(a->span.end, b->span.end);
}

static struct op_error *check_unusable(struct sender *sender, const struct op_session_file *file)
{
	OP_AUTO(op_segment) *segment = NULL;
	OP_AUTO(op_error) *err = op_session_file_open(file, &segment);
	if (err && err->code == EACCES)
		return op_advise_on_access(OP_TAKE(err));
	if (!err || err->code == EAGAIN)
		sender->live++;
	else if (err->code == EBADMSG) // No later run could do better, so this one has not failed.
		op_notify_error(sender->notices, op_error_advise(OP_TAKE(err), "It is left out."));
	else if (err->code != ENOENT)
		give_up_on(sender, file->name, OP_TAKE(err));
	return NULL;
}

static struct op_error *list_candidates(struct sender *sender, struct round *round)
{
	OP_VECTOR_FOR_EACH(file, &round->sessions.segments)
		if (!file->indexed->is_usable)
			OP_TRY(check_unusable(sender, file));
	OP_VECTOR_FOR_EACH(segment, &round->sessions.index.segments) {
		if (!op_segment_counts(segment))
			continue;
		struct candidates *all = &round->candidates;
		OP_TRY_ALLOC(candidates_push(all, (struct candidate){ .segment = segment }));
		struct op_segment_header *header = &all->items[all->count - 1].header;
		OP_TRY(op_indexed_segment_header(segment, header));
		const char *host = header->recording.host.name;
		OP_TRY_ALLOC(op_strings_has(&round->hosts, host) ||
			     op_strings_add(&round->hosts, host));
		sender->live += segment->is_live;
	}
	candidates_sort(&round->candidates, compare_ends);
	return NULL;
}

static bool is_known(const struct round *round, const struct op_segment_id *id)
{
	return op_id_map_find(&round->known, op_ledger_key(id));
}

static bool is_new(const struct round *round, const struct candidate *candidate)
{
	return !candidate->segment->is_live && !is_known(round, &candidate->header.id);
}

static struct op_error *ask_what_is_known(struct sender *sender, struct round *round)
{
	OP_SCOPED(op_u64s) keys = { 0 };
	OP_VECTOR_FOR_EACH(candidate, &round->candidates)
		OP_TRY_ALLOC(op_u64s_push(&keys, op_ledger_key(&candidate->header.id)));
	OP_TRY(op_ledger_look_up(sender->server, &round->hosts, &keys, &round->known));
	keys.count = 0;
	OP_VECTOR_FOR_EACH(candidate, &round->candidates)
		if (is_new(round, candidate))
			OP_VECTOR_FOR_EACH(id, &candidate->header.replaces)
				OP_TRY_ALLOC(op_u64s_push(&keys, op_ledger_key(id)));
	return op_ledger_look_up(sender->server, &round->hosts, &keys, &round->known);
}

// The entry of the loss ends at the horizon, so it is told once. Queries tell of it from then on.
static struct op_error *tell_of_loss(struct sender *sender, const struct round *round)
{
	const struct op_segment_index *index = &round->sessions.index;
	if (!index->was_trimmed || !round->candidates.count)
		return NULL;
	const struct candidate *oldest = &round->candidates.items[0];
	struct op_segment_header header = { .recording.host = oldest->header.recording.host };
	struct op_host *host = &header.recording.host;
	struct op_horizon horizon = { index->trimmed_boot_id, index->trimmed_until,
				      op_wall_period(oldest->segment->span).start };
	if (strcmp(host->boot_id, horizon.boot_id) == 0)
		horizon.wall = horizon.time + oldest->segment->grid.offset;
	bool was_sent;
	uint64_t sent_until;
	OP_TRY(op_ledger_reaches(sender->server, &round->hosts, horizon, &was_sent, &sent_until));
	if (was_sent)
		return NULL;
	if (sent_until)
		op_notify(sender->notices,
			  "warning: --keep dropped samples before they were sent: those from %s "
			  "to %s. A larger `opcontrol --keep` would outlast such an outage.",
			  op_date_of(sent_until).text, op_date_of(horizon.wall).text);
	else
		op_notify(sender->notices,
			  "warning: --keep dropped samples before any was sent: those up to %s.",
			  op_date_of(horizon.wall).text);
	OP_SCOPED(op_buffer) entries = { 0 };
	snprintf(host->boot_id, sizeof(host->boot_id), "%s", horizon.boot_id);
	op_ledger_add(&entries,
		      &(struct op_ledger_entry){
			      .header = &header,
			      .wall = { sent_until ? sent_until : horizon.wall, horizon.wall },
			      .end = horizon.time,
			      .is_lost = sent_until });
	return op_ledger_commit(sender->server, &entries);
}

static bool is_roll_up_of_known(const struct round *round, const struct candidate *candidate)
{
	OP_VECTOR_FOR_EACH(id, &candidate->header.replaces)
		if (!is_known(round, id))
			return false;
	return candidate->header.replaces.count;
}

// Takes from *next on. Sets *is_stale if the session has changed under it.
static struct op_error *send_parcel(struct sender *sender, const struct round *round, size_t *next,
				    bool *is_stale)
{
	OP_SCOPED(op_parcel) parcel = { 0 };
	while (*next < round->candidates.count && !*is_stale && !op_parcel_is_full(&parcel)) {
		const struct candidate *candidate = &round->candidates.items[(*next)++];
		const struct op_indexed_segment *segment = candidate->segment;
		if (!is_new(round, candidate))
			continue;
		// It needs no rows, but a later roll-up will ask for it.
		if (is_roll_up_of_known(round, candidate)) {
			op_ledger_add(
				&parcel.entries,
				&(struct op_ledger_entry){ .header = &candidate->header,
							   .wall = op_wall_period(segment->span),
							   .end = segment->span.end });
			continue;
		}
		OP_AUTO(op_error) *err = op_parcel_add(&parcel, &round->sessions, segment,
						       &candidate->header, &sender->of_reports);
		if (err && err->code == ENOMEM)
			return OP_TAKE(err);
		*is_stale = err && err->code == ESTALE;
		if (err && !*is_stale)
			give_up_on(sender, segment->name, OP_TAKE(err));
	}
	OP_TRY(op_parcel_send(&parcel, sender->server));
	sender->sent += parcel.segments;
	sender->rows += parcel.row_count;
	sender->bytes += parcel.rows.size;
	return NULL;
}

static struct op_error *send_round(struct sender *sender, const char *session_dir,
				   const struct op_spec *spec, bool *is_stale)
{
	OP_ACTIVITY(sending, sender->notices, .what = "Sending");
	OP_SCOPED(round) round = { 0 };
	sender->failed = sender->live = 0;
	OP_TRY(op_sessions_find(&round.sessions, session_dir, NULL, spec, sender->notices));
	if (round.sessions.originals.count)
		return op_error_advise(
			op_error_new(ENODATA, "the original OProfile's sessions hold no times"),
			"Record again.");
	OP_TRY(list_candidates(sender, &round));
	OP_TRY(ask_what_is_known(sender, &round));
	OP_TRY(tell_of_loss(sender, &round));
	for (size_t next = 0; next < round.candidates.count && !*is_stale;) {
		op_activity_reach(&sending, next, round.candidates.count);
		OP_TRY(send_parcel(sender, &round, &next, is_stale));
	}
	return NULL;
}

struct op_error *op_fleet_send(struct op_fleet_server *server, const char *session_dir,
			       const struct op_spec *spec, const struct op_notices *notices)
{
	if (spec->terms[OP_TAG_SESSION].count > 1)
		return op_error_advise(op_error_new(EINVAL, "send takes one session"),
				       "Run it once for each.");
	OP_SCOPED(sender) sender = { server, notices,
				     .of_reports = { .say = pass_on_warning, .context = &sender } };
	bool is_stale = true;
	for (int round = 0; is_stale && round < MOST_ROUNDS; round++) {
		is_stale = false;
		OP_TRY(send_round(&sender, session_dir, spec, &is_stale));
	}
	op_notify(notices, "Segments sent: %zu, with %" PRIu64 " rows in %" PRIu64 " KB.%s",
		  sender.sent, sender.rows, (sender.bytes + OP_KIB - 1) / OP_KIB,
		  sender.live ? " What is still being recorded goes next time." : "");
	if (is_stale)
		return op_error_advise(op_error_new(EAGAIN, "the session keeps changing"),
				       "The rest goes next time.");
	if (sender.failed)
		return op_error_advise(
			op_error_new(EIO, "segments that could not be sent: %zu", sender.failed),
			"See the warnings above. They are tried again next time.");
	return NULL;
}
