#include "daemon/crew.h"

#include <sched.h>

#include "libutil/team.h"

// A quarter of what a thread can unwind, so that it soon catches up after a delay.
#define LANE_RATE 32000
#define RATE_WINDOW (20 * OP_MILLISECOND)
#define MOST_LANES 64
#define MOST_DEALT 16384

struct dealt {
	struct op_sample_context context; // It holds references.
	struct op_record record;
	enum op_verdict verdict;
};
OP_DEFINE_VECTOR(pile, struct dealt)

struct hand {
	struct op_lane *lane; // Ours, but for the first.
	struct pile pile;
	struct op_error *err;
};

struct load {
	uint64_t since, cpu_time; // At its start; the latter is of the recorder's thread.
	uint64_t samples, lost;
	bool follows_loss; // The window before had one.
};

struct op_crew {
	struct op_sink sink;
	struct op_journal_options for_journals;
	struct op_trace no_trace;
	struct op_team team;
	struct hand hands[MOST_LANES];
	size_t lanes, most_lanes, least_lanes, dealt;
	const struct op_record *progress; // While the lanes are told of it.
	struct load load;
};
OP_DEFINE_AUTO(op_crew)

static void empty(struct pile *pile)
{
	OP_VECTOR_FOR_EACH(dealt, pile)
		op_sample_context_unref(&dealt->context);
	pile->count = 0;
}

static void free_lane(struct op_lane *lane)
{
	op_lane_release(lane);
	free(lane);
}

void op_crew_free(struct op_crew *crew)
{
	if (!crew)
		return;
	op_team_release(&crew->team);
	for (size_t i = 0; i < crew->lanes; i++) {
		empty(&crew->hands[i].pile);
		pile_release(&crew->hands[i].pile);
		op_error_free(crew->hands[i].err);
		if (i)
			free_lane(crew->hands[i].lane);
	}
	free(crew);
}

static struct op_error *work_through(struct op_lane *lane, const struct pile *pile)
{
	OP_VECTOR_FOR_EACH(dealt, pile) {
		dealt->context.record = &dealt->record;
		OP_TRY(op_lane_try(lane, &dealt->context, false, &dealt->verdict));
	}
	return NULL;
}

static void work(void *context, size_t index)
{
	struct op_crew *crew = context;
	struct hand *hand = &crew->hands[index];
	hand->err = work_through(hand->lane, &hand->pile);
	if (!hand->err && crew->progress && index)
		hand->err = hand->lane->sink.take(&hand->lane->sink, crew->progress);
}

// What needs a file opened, or has to wait, is the first lane's.
static struct op_error *gather(struct op_lane *first, struct hand *hand)
{
	if (hand->err)
		return OP_TAKE(hand->err);
	OP_VECTOR_FOR_EACH(dealt, &hand->pile)
		if (op_must_wait(dealt->verdict))
			OP_TRY(op_lane_take_sample(first, &dealt->context));
	empty(&hand->pile);
	return NULL;
}

// The first lane may still have room on the disk where the others have none.
static void collect_losses(const struct op_crew *crew)
{
	struct op_journal *first = crew->hands[0].lane->journal;
	for (size_t i = 1; i < crew->lanes; i++)
		op_journal_take_over_unwritten(first, crew->hands[i].lane->journal);
}

static struct op_error *run_lanes(struct op_crew *crew, const struct op_record *progress)
{
	struct op_lane *first = crew->hands[0].lane;
	if (crew->lanes == 1 || (!crew->dealt && !progress))
		return NULL;
	crew->progress = progress;
	first->attributor.only_reads = true;
	op_team_run(&crew->team, work, crew);
	first->attributor.only_reads = false;
	crew->dealt = 0;
	for (size_t i = 0; i < crew->lanes; i++)
		OP_TRY(gather(first, &crew->hands[i]));
	return NULL;
}

static struct op_error *deal(struct op_crew *crew, const struct op_record *record)
{
	uint32_t owner = record->sample.cpu == OP_UNKNOWN_CPU ? record->tid : record->sample.cpu;
	struct pile *pile = &crew->hands[owner % crew->lanes].pile;
	OP_TRY_ALLOC(pile_reserve(pile, pile->count + 1));
	struct dealt *dealt = &pile->items[pile->count];
	OP_TRY(op_lane_look_up(crew->hands[0].lane, record, &dealt->context));
	op_sample_context_ref(&dealt->context);
	dealt->record = *record;
	pile->count++;
	return ++crew->dealt < MOST_DEALT ? NULL : run_lanes(crew, NULL);
}

static struct op_error *add_lane(struct op_crew *crew, const struct op_record *progress)
{
	const struct op_lane *first = crew->hands[0].lane;
	struct op_lane *lane = malloc(sizeof(*lane));
	OP_TRY_ALLOC(lane);
	op_lane_init(lane, first->source, first->processes, &crew->no_trace);
	lane->attributor = first->attributor;
	lane->attributor.rules = &lane->rules;
	lane->attributor.only_reads = true;
	struct op_error *err = op_journal_new(&crew->for_journals, &lane->journal);
	if (err || !op_team_grow(&crew->team)) {
		// With too few lanes, samples are lost and counted.
		crew->most_lanes = crew->lanes;
		free_lane(lane);
		return err;
	}
	crew->hands[crew->lanes++].lane = lane;
	return lane->sink.take(&lane->sink, progress);
}

static size_t lanes_for(const struct op_crew *crew, uint64_t elapsed, uint64_t cpu_time)
{
	const struct load *load = &crew->load;
	// The kernel tells of a loss all at once, however long the recorder was kept waiting.
	uint64_t offered = load->samples + OP_MIN(load->lost, load->samples);
	size_t by_rate = offered * OP_SECOND / elapsed / LANE_RATE + 1;
	// Very deep stacks, or a slow CPU, overwhelm a lane at a lower rate. One that only catches
	// up is busy too, but loses no more.
	bool is_overwhelmed = load->lost && load->follows_loss && cpu_time > elapsed / 2;
	return OP_MAX(by_rate, crew->lanes + is_overwhelmed);
}

static struct op_error *keep_up(struct op_crew *crew, const struct op_record *progress)
{
	uint64_t elapsed = progress->time - crew->load.since, wanted = crew->least_lanes;
	if (elapsed >= RATE_WINDOW && crew->lanes < crew->most_lanes) {
		uint64_t cpu_time = op_now(CLOCK_THREAD_CPUTIME_ID);
		wanted = OP_MAX(wanted, lanes_for(crew, elapsed, cpu_time - crew->load.cpu_time));
		crew->load = (struct load){ .since = progress->time,
					    .cpu_time = cpu_time,
					    .follows_loss = crew->load.lost };
	}
	while (crew->lanes < OP_MIN(wanted, crew->most_lanes))
		OP_TRY(add_lane(crew, progress));
	return NULL;
}

static struct op_error *take(struct op_sink *sink, const struct op_record *record)
{
	struct op_crew *crew = OP_CONTAINER(sink, struct op_crew, sink);
	struct op_sink *next = &crew->hands[0].lane->sink;
	if (record->type == OP_RECORD_SAMPLE && record->sample.is_lent) {
		crew->load.samples++;
		if (crew->lanes > 1)
			return deal(crew, record);
	} else if (record->type == OP_RECORD_TALLY && record->tally.cause == OP_LOST_IN_RING) {
		crew->load.lost += record->tally.count;
	} else if (record->type == OP_RECORD_RECALL) {
		return run_lanes(crew, NULL);
	} else if (record->type == OP_RECORD_PROGRESS) {
		OP_TRY(run_lanes(crew, record));
		collect_losses(crew);
		OP_TRY(keep_up(crew, record));
	}
	return next->take(next, record);
}

// More threads than these would only take turns.
static uint64_t usable_cpus(void)
{
	cpu_set_t allowed;
	return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) :
								      MOST_LANES;
}

static struct op_error *choose_limits(struct op_crew *crew, const struct op_lane *first)
{
	const char *wanted = getenv("OPROFILE_THREADS");
	uint64_t count = OP_MIN(usable_cpus(), MOST_LANES);
	if (wanted && *wanted) {
		OP_TRY(op_parse_number("OPROFILE_THREADS", wanted, 1, MOST_LANES, &count));
		crew->least_lanes = count;
	} else if (!first->attributor.callers) {
		count = 1; // A sample is then little more work than its dealing out.
	}
	crew->most_lanes = first->trace->topics & (OP_TRACE_SAMPLES | OP_TRACE_STACKS) ? 1 : count;
	return NULL;
}

struct op_error *op_crew_new(struct op_lane *first, const struct op_journal_options *options,
			     struct op_crew **ret)
{
	OP_AUTO(op_crew) *crew = calloc(1, sizeof(*crew));
	OP_TRY_ALLOC(crew);
	crew->sink.take = take;
	crew->hands[crew->lanes++].lane = first;
	// Notices are not for other threads. The first lane counts what these cannot write.
	crew->for_journals = *options;
	crew->for_journals.notices = NULL;
	crew->for_journals.measures_load = false;
	crew->for_journals.trace = &crew->no_trace;
	OP_TRY(choose_limits(crew, first));
	*ret = OP_TAKE(crew);
	return NULL;
}

struct op_sink *op_crew_sink(struct op_crew *crew)
{
	return &crew->sink;
}

static struct op_error *first_of(struct op_error *earlier, struct op_error *later)
{
	if (!earlier)
		return later;
	op_error_free(later);
	return earlier;
}

struct op_error *op_crew_flush(struct op_crew *crew, bool sync)
{
	struct op_error *err = NULL;
	for (size_t i = 1; i < crew->lanes; i++)
		err = first_of(err, op_journal_flush(crew->hands[i].lane->journal, sync));
	collect_losses(crew);
	return first_of(op_journal_flush(crew->hands[0].lane->journal, sync), err);
}

struct op_error *op_crew_end_segment(struct op_crew *crew, struct op_cpu_use use)
{
	struct op_error *err = NULL;
	for (size_t i = 1; i < crew->lanes; i++)
		err = first_of(err, op_journal_end_segment(crew->hands[i].lane->journal,
							   (struct op_cpu_use){ 0 }));
	collect_losses(crew);
	return first_of(op_journal_end_segment(crew->hands[0].lane->journal, use), err);
}

struct op_totals op_crew_totals(const struct op_crew *crew)
{
	struct op_totals sum = { 0 };
	for (size_t i = 0; i < crew->lanes; i++)
		op_totals_add(&sum, op_journal_totals(crew->hands[i].lane->journal));
	return sum;
}
