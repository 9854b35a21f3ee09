// Made-up records go through the whole recorder, and the segments are read back.
#include "daemon/recorder.h"
#include "libdb/segment_reader.h"
#include "libutil/testing.h"

#define US OP_MICROSECOND
#define MS OP_MILLISECOND
#define START (100 * OP_SECOND)
#define PID 7
#define MOST_STEPS 32

// Each is a bare name, mapped at its own number.
enum place {
	NO_STACK,
	FIRST,
	SECOND,
	THIRD,
	PLACES
};
static const char *const place_names[PLACES] = { OP_STACKLESS_IMAGE, "first", "second", "third" };

struct rig {
	struct op_source source;
	struct op_sink *sink;
	struct op_settings settings;
	char top[32];
	struct op_session_dir *dir;
	struct op_recorder *recorder;

	// As read back, in microseconds.
	const struct op_segment *segment;
	uint64_t times[PLACES][OP_STATES], waits_by_step[MOST_STEPS], weighted;
};

static struct op_error *keep_sink(struct op_source *source, struct op_sink *sink)
{
	OP_CONTAINER(source, struct rig, source)->sink = sink;
	return NULL;
}

static void close_nothing(struct op_source *source OP_UNUSED)
{
}

static const struct op_source_ops made_up_ops = { .name = "test",
						  .start = keep_sink,
						  .drain = keep_sink,
						  .stop = keep_sink,
						  .close = close_nothing };

static void give(struct rig *rig, uint64_t time, struct op_record record)
{
	record.time = START + time;
	record.pid = record.tid = PID;
	assert_ok(rig->sink->take(rig->sink, &record));
}

static void give_plain(struct rig *rig, uint64_t time, enum op_record_type type)
{
	struct op_record record = { .type = type };
	if (type == OP_RECORD_PROGRESS)
		record.wall_time = START + time;
	give(rig, time, record);
}

static struct op_record switch_out(enum place place, enum op_state state)
{
	return (struct op_record){ .type = OP_RECORD_SWITCH_OUT,
				   .sample = { .address = place,
					       .state = place || state != OP_IO_WAIT ? state :
										       OP_SLEEPING,
					       .lacks_stack = !place,
					       .may_be_io = true } };
}

static struct op_record finding(enum place place, enum op_state state)
{
	struct op_record record = switch_out(place, state);
	record.sample.was_found = true;
	return record;
}

static void begin(struct rig *rig)
{
	*rig = (struct rig){ .source = { .ops = &made_up_ops, .fd = -1, .gives_switches = true },
			     .top = "/tmp/off_cpu_test.XXXXXX" };
	rig->source.recording.events = (struct op_events){ { { .name = "A", .count = 1 } }, 1 };
	rig->source.recording.scope = OP_SCOPE_PROCESSES;
	require(mkdtemp(rig->top));
	struct op_access access = op_access_for_user(false);
	assert_ok(op_session_dir_open(rig->top, &access, &rig->dir));
	struct op_recorder_options options = { .settings = &rig->settings, .dir = rig->dir };
	assert_ok(op_recorder_start(&rig->source, &options, &rig->recorder));
	give_plain(rig, 0, OP_RECORD_FORK);
	for (enum place place = FIRST; place < PLACES; place++)
		give(rig, 0,
		     (struct op_record){ .type = OP_RECORD_MAPPING,
					 .mapping = { .kind = OP_IMAGE_NAME,
						      .start = place,
						      .end = place + 1,
						      .path = place_names[place] } });
	give_plain(rig, 0, OP_RECORD_PROGRESS);
}

static struct op_error *count_entry(void *context, const struct op_entry *entry)
{
	struct rig *rig = context;
	const struct op_segment *segment = rig->segment;
	struct op_frame frame =
		segment->frames.items[op_node_at(&segment->nodes, entry->key.stack).frame];
	for (enum place place = 0; place < PLACES; place++)
		if (strcmp(segment->images.items[frame.image].path, place_names[place]) == 0)
			rig->times[place][entry->key.state] += entry->amount.count;
	uint64_t step = entry->key.step - START / segment->header.step_length;
	if (step < MOST_STEPS && entry->key.state != OP_RUNNING)
		rig->waits_by_step[step] += entry->amount.count;
	return NULL;
}

static void end(struct rig *rig, uint64_t time)
{
	give_plain(rig, time, OP_RECORD_PROGRESS);
	assert_ok(op_recorder_finish(rig->recorder, NULL));
	op_recorder_free(rig->recorder);
	OP_AUTO_FD int session =
		openat(op_session_dir_fd(rig->dir), OP_SAMPLES_DIR "/" OP_CURRENT_SESSION,
		       O_RDONLY | O_CLOEXEC);
	OP_SCOPED(op_strings) names = { 0 };
	assert_ok(op_list_directory(session, ".", &names));
	OP_VECTOR_FOR_EACH(name, &names.list) {
		if (!op_ends_with(*name, ".seg"))
			continue;
		OP_AUTO_FD int fd = op_open_regular(session, *name);
		OP_AUTO(op_segment) *segment = NULL;
		assert_ok(op_segment_open(fd, *name, &segment));
		rig->segment = segment;
		assert_ok(op_segment_read_names(segment));
		assert_ok(op_segment_read_entries(segment, count_entry, rig));
		rig->weighted += segment->accounts.tallies[OP_WEIGHTED_WAITING];
	}
	op_session_dir_free(rig->dir);
	assert_ok(op_remove_tree(AT_FDCWD, rig->top));
}

static uint64_t time_at(const struct rig *rig, enum place place)
{
	return rig->times[place][OP_RUNNABLE] + rig->times[place][OP_IO_WAIT] +
	       rig->times[place][OP_SLEEPING];
}

static void a_wait_is_split_by_state_and_by_step_and_counts_while_open(void **state OP_UNUSED)
{
	struct rig rig;
	begin(&rig);
	give(&rig, 30 * MS, switch_out(FIRST, OP_IO_WAIT));
	give_plain(&rig, 150 * MS, OP_RECORD_PROGRESS);
	give_plain(&rig, 220 * MS, OP_RECORD_WAKE_UP);
	give_plain(&rig, 225 * MS, OP_RECORD_SWITCH_IN);
	give(&rig, 240 * MS, switch_out(SECOND, OP_RUNNABLE));
	give_plain(&rig, 241 * MS, OP_RECORD_WAKE_UP);
	give_plain(&rig, 250 * MS, OP_RECORD_SWITCH_IN);
	give(&rig, 390 * MS, switch_out(THIRD, OP_SLEEPING));
	end(&rig, 1420 * MS);
	const uint64_t times[PLACES][OP_STATES] = {
		[NO_STACK] = { [OP_RUNNING] = 185000 },
		[FIRST] = { [OP_RUNNABLE] = 5000, [OP_IO_WAIT] = 190000 },
		[SECOND] = { [OP_RUNNABLE] = 10000 },
		[THIRD] = { [OP_SLEEPING] = 1030000 },
	};
	assert_memory_equal(rig.times, times, sizeof(times));
	const uint64_t steps[] = { 70000, 100000, 35000, 10000, 100000 };
	assert_memory_equal(rig.waits_by_step, steps, sizeof(steps));
	assert_int_equal(rig.waits_by_step[14], 20000);
	assert_int_equal(rig.weighted, 0);
}

// By count, the first place would get nearly all.
static void sampled_stacks_are_weighted_by_time(void **state OP_UNUSED)
{
	const uint64_t lengths[PLACES] = { 0, 4 * US, 40 * US, 900 * US };
	struct rig rig;
	uint64_t seed = 1, time = 0, expected[PLACES] = { 0 }, all = 0, found = 0;
	begin(&rig);
	for (unsigned int i = 0; i < 60000; i++) {
		uint64_t draw = next_random(&seed) % 200;
		enum place place = !draw ? THIRD : draw < 20 ? SECOND : FIRST;
		uint64_t length = lengths[place] + next_random(&seed) % lengths[place];
		give(&rig, time += 3 * US,
		     switch_out(i % 13 ? NO_STACK : place,
				place == SECOND ? OP_IO_WAIT : OP_SLEEPING));
		all += (time + length) / US - time / US;
		give_plain(&rig, time += length, OP_RECORD_SWITCH_IN);
		expected[place] += length;
		if (i % 1000 == 0)
			give_plain(&rig, time, OP_RECORD_PROGRESS);
	}
	end(&rig, time);
	for (enum place place = 0; place < PLACES; place++)
		found += time_at(&rig, place);
	assert_int_equal(found, all);
	for (enum place place = FIRST; place < PLACES; place++)
		assert_in_range(rig.times[place][place == SECOND ? OP_IO_WAIT : OP_SLEEPING],
				expected[place] / US * 99 / 100, expected[place] / US * 101 / 100);
	assert_in_range(rig.weighted, all * 85 / 100, all * 97 / 100);
}

static void a_rare_long_wait_gets_no_short_one_s_stack(void **state OP_UNUSED)
{
	struct rig rig;
	begin(&rig);
	give(&rig, 1 * MS, switch_out(FIRST, OP_SLEEPING));
	give_plain(&rig, 2 * MS, OP_RECORD_SWITCH_IN);
	give(&rig, 3 * MS, switch_out(NO_STACK, OP_SLEEPING));
	give_plain(&rig, 13 * MS, OP_RECORD_SWITCH_IN);
	end(&rig, 20 * MS);
	assert_int_equal(time_at(&rig, FIRST), 1000);
	assert_int_equal(time_at(&rig, NO_STACK), 10000);
}

static void a_look_holds_only_if_the_thread_has_not_run_by_its_end(void **state OP_UNUSED)
{
	struct rig rig;
	begin(&rig);
	give(&rig, 10 * MS, finding(FIRST, OP_IO_WAIT));
	give_plain(&rig, 20 * MS, OP_RECORD_SWITCH_IN);
	give(&rig, 30 * MS, switch_out(NO_STACK, OP_SLEEPING));
	give(&rig, 40 * MS, finding(SECOND, OP_SLEEPING));
	give_plain(&rig, 35 * MS, OP_RECORD_SWITCH_IN);
	end(&rig, 50 * MS);
	assert_int_equal(rig.times[FIRST][OP_IO_WAIT], 20000);
	assert_int_equal(time_at(&rig, SECOND), 0);
	assert_int_equal(time_at(&rig, NO_STACK), 5000);
}

static void no_wait_outlasts_a_loss_of_records_or_its_thread(void **state OP_UNUSED)
{
	struct rig rig;
	begin(&rig);
	give(&rig, 10 * MS, switch_out(FIRST, OP_SLEEPING));
	give(&rig, 20 * MS,
	     (struct op_record){ .type = OP_RECORD_TALLY, .tally = { OP_SWITCH_RECORDS_LOST, 1 } });
	give_plain(&rig, 60 * MS, OP_RECORD_PROGRESS);
	give(&rig, 70 * MS, finding(SECOND, OP_SLEEPING));
	give_plain(&rig, 80 * MS, OP_RECORD_SWITCH_IN);
	give_plain(&rig, 90 * MS, OP_RECORD_EXIT);
	give(&rig, 91 * MS, switch_out(THIRD, OP_SLEEPING));
	end(&rig, 500 * MS);
	assert_int_equal(time_at(&rig, FIRST), 10000);
	assert_int_equal(time_at(&rig, SECOND), 20000);
	assert_int_equal(time_at(&rig, THIRD), 0);
	assert_int_equal(rig.times[NO_STACK][OP_RUNNING], 20000);
}

static void a_thread_whose_switches_are_unseen_is_never_runnable(void **state OP_UNUSED)
{
	for (uint64_t wake_ups = 1; wake_ups < 5; wake_ups++) {
		struct rig rig;
		begin(&rig);
		give(&rig, 10 * MS, finding(FIRST, OP_SLEEPING));
		for (uint64_t i = 1; i <= wake_ups; i++) {
			give_plain(&rig, i * OP_SECOND, OP_RECORD_WAKE_UP);
			give_plain(&rig, i * OP_SECOND + 900 * MS, OP_RECORD_PROGRESS);
		}
		end(&rig, 6 * OP_SECOND);
		const uint64_t times[PLACES][OP_STATES] = { [FIRST][OP_SLEEPING] = 1000000 };
		assert_memory_equal(rig.times, times, sizeof(times));
	}
}

static void a_long_wait_for_a_first_turn_counts_once_it_has_come(void **state OP_UNUSED)
{
	struct rig rig;
	begin(&rig);
	give(&rig, 10 * MS, finding(FIRST, OP_SLEEPING));
	give_plain(&rig, 50 * MS, OP_RECORD_WAKE_UP);
	for (uint64_t time = 100 * MS; time < 3 * OP_SECOND; time += 100 * MS)
		give_plain(&rig, time, OP_RECORD_PROGRESS);
	give_plain(&rig, 3 * OP_SECOND, OP_RECORD_SWITCH_IN);
	end(&rig, 3 * OP_SECOND);
	assert_int_equal(rig.times[FIRST][OP_SLEEPING], 50000);
	assert_int_equal(rig.times[FIRST][OP_RUNNABLE], 2950000);
	for (size_t step = 0; step < 30; step++)
		assert_int_equal(rig.waits_by_step[step], 100000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_is_split_by_state_and_by_step_and_counts_while_open),
		cmocka_unit_test(sampled_stacks_are_weighted_by_time),
		cmocka_unit_test(a_rare_long_wait_gets_no_short_one_s_stack),
		cmocka_unit_test(a_look_holds_only_if_the_thread_has_not_run_by_its_end),
		cmocka_unit_test(a_thread_whose_switches_are_unseen_is_never_runnable),
		cmocka_unit_test(a_long_wait_for_a_first_turn_counts_once_it_has_come),
		cmocka_unit_test(no_wait_outlasts_a_loss_of_records_or_its_thread),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
