#include "libutil/jobs.h"

#include <poll.h>
#include <semaphore.h>

#include "libutil/clock.h"
#include "libutil/testing.h"

enum outcome {
	UNFINISHED,
	DONE,
	TIMED_OUT,
};

struct probe {
	struct op_job job;
	sem_t may_run, is_freed;
	enum outcome outcome;
};

static struct probe *probe_of(struct op_job *job)
{
	return OP_CONTAINER(job, struct probe, job);
}

static void run_probe(struct op_job *job)
{
	sem_wait(&probe_of(job)->may_run);
}

static void finish_probe(struct op_job *job, bool timed_out)
{
	probe_of(job)->outcome = timed_out ? TIMED_OUT : DONE;
}

static void free_probe(struct op_job *job)
{
	sem_post(&probe_of(job)->is_freed);
}

static void submit_for(struct op_jobs *jobs, uint32_t uid, struct probe *probe, bool hangs)
{
	static const struct op_job_ops ops = { run_probe, finish_probe, free_probe };
	*probe = (struct probe){ .job = { &ops, uid } };
	sem_init(&probe->may_run, 0, !hangs);
	sem_init(&probe->is_freed, 0, 0);
	op_jobs_submit(jobs, &probe->job);
}

static void submit(struct op_jobs *jobs, struct probe *probe, bool hangs)
{
	submit_for(jobs, 0, probe, hangs);
}

static void collect_until_finished(struct op_jobs *jobs, const struct probe *probe)
{
	while (probe->outcome == UNFINISHED) {
		poll(&(struct pollfd){ .fd = op_jobs_fd(jobs), .events = POLLIN }, 1, 5);
		op_jobs_collect(jobs);
	}
}

static void let_go(struct probe *probe)
{
	sem_post(&probe->may_run);
	sem_wait(&probe->is_freed);
}

static void a_job_that_hangs_holds_up_neither_others_nor_the_end(void **state OP_UNUSED)
{
	struct op_jobs *jobs = NULL;
	struct probe stuck, quick;
	assert_ok(op_jobs_new(60 * OP_SECOND, &jobs));
	submit(jobs, &stuck, true);
	submit(jobs, &quick, false);
	collect_until_finished(jobs, &quick);
	assert_int_equal(quick.outcome, DONE);
	assert_true(op_jobs_pending(jobs, UINT64_MAX));
	op_jobs_free(jobs);
	assert_int_equal(stuck.outcome, TIMED_OUT);
	let_go(&stuck);
}

static void any_number_that_hang_for_one_user_hold_up_no_other(void **state OP_UNUSED)
{
	struct op_jobs *jobs = NULL;
	struct probe stuck[100], quick;
	assert_ok(op_jobs_new(60 * OP_SECOND, &jobs));
	for (size_t i = 0; i < OP_COUNT(stuck); i++)
		submit_for(jobs, 1000, &stuck[i], true);
	submit_for(jobs, 1001, &quick, false);
	collect_until_finished(jobs, &quick);
	assert_int_equal(quick.outcome, DONE);
	op_jobs_free(jobs);
	for (size_t i = 0; i < OP_COUNT(stuck); i++)
		let_go(&stuck[i]);
}

static void a_job_that_hangs_times_out(void **state OP_UNUSED)
{
	struct op_jobs *jobs = NULL;
	struct probe stuck;
	assert_ok(op_jobs_new(50 * OP_MILLISECOND, &jobs));
	submit(jobs, &stuck, true);
	collect_until_finished(jobs, &stuck);
	assert_int_equal(stuck.outcome, TIMED_OUT);
	assert_false(op_jobs_pending(jobs, UINT64_MAX));
	let_go(&stuck);
	op_jobs_free(jobs);
}

static void a_pause_of_the_whole_process_times_nothing_out(void **state OP_UNUSED)
{
	struct op_jobs *jobs = NULL;
	struct probe paused;
	assert_ok(op_jobs_new(50 * OP_MILLISECOND, &jobs));
	submit(jobs, &paused, true);
	op_jobs_collect(jobs);
	poll(NULL, 0, 100);
	op_jobs_collect(jobs);
	assert_int_equal(paused.outcome, UNFINISHED);
	op_jobs_free(jobs);
	let_go(&paused);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_job_that_hangs_holds_up_neither_others_nor_the_end),
		cmocka_unit_test(any_number_that_hang_for_one_user_hold_up_no_other),
		cmocka_unit_test(a_job_that_hangs_times_out),
		cmocka_unit_test(a_pause_of_the_whole_process_times_nothing_out),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
