#include "daemon/source/scout.h"

#include <poll.h>

#include "daemon/source/live_tasks.h"
#include "libutil/clock.h"

#define TICK (2 * OP_MILLISECOND)
#define PATIENCE (50 * OP_MILLISECOND)
#define PATIENCE_FOR_A_THREAD OP_SECOND
#define CREDIT (5 * OP_SECOND)
#define MOST_STUCK 8 // For each user, and fewer than the workers that the pool has for one.
#define NO_TIME_LIMIT UINT64_MAX

struct trip {
	struct op_job job;
	struct op_errand *errand; // NULL once it is handed back.
	_Atomic uint32_t worker;  // Its tid, or 0 while it queues.
	uint64_t cost;

	// These are only for finish().
	struct op_scout *scout;
	struct outcome *awaited; // NULL once it is given up.
};

struct outcome {
	struct op_errand *errand;
	uint64_t cost;
};

static struct op_scout_account *account_of(struct op_scout *scout, uint32_t uid)
{
	return &scout->accounts[op_share_of_user(uid)];
}

static bool is_trusted(uint32_t uid)
{
	return !uid || uid == geteuid();
}

// Gives how long it held us up. A small one is not blamed for the time in which others had the CPU.
static uint64_t run_errand(struct op_errand *errand)
{
	uint64_t began_at = op_now(CLOCK_MONOTONIC), cpu_before = op_now(CLOCK_THREAD_CPUTIME_ID);
	errand->run(errand);
	uint64_t cpu = op_now(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
	return cpu < 5 * OP_MILLISECOND ? cpu : op_now(CLOCK_MONOTONIC) - began_at;
}

static void run_trip(struct op_job *job)
{
	struct trip *trip = OP_CONTAINER(job, struct trip, job);
	trip->worker = gettid();
	trip->cost = run_errand(trip->errand);
}

static void finish_trip(struct op_job *job, bool timed_out OP_UNUSED)
{
	struct trip *trip = OP_CONTAINER(job, struct trip, job);
	if (trip->awaited) {
		*trip->awaited = (struct outcome){ OP_TAKE(trip->errand), trip->cost };
		return;
	}
	op_id_map_remove(&trip->scout->stuck_pids, trip->errand->pid);
	account_of(trip->scout, job->uid)->stuck--;
}

static void free_trip(struct op_job *job)
{
	struct trip *trip = OP_CONTAINER(job, struct trip, job);
	if (trip->errand)
		trip->errand->free(trip->errand);
	free(trip);
}

void op_scout_release(struct op_scout *scout)
{
	op_jobs_free(OP_TAKE(scout->jobs));
	op_id_map_release(&scout->stuck_pids);
}

bool op_scout_is_willing(struct op_scout *scout, uint32_t pid, uint32_t uid)
{
	if (is_trusted(uid))
		return true;
	const struct op_scout_account *account = account_of(scout, uid);
	if (account->stuck)
		op_jobs_collect(scout->jobs);
	return account->stuck < MOST_STUCK && !op_id_map_find(&scout->stuck_pids, pid) &&
	       account->paid_until <= op_now(CLOCK_MONOTONIC) + CREDIT;
}

// A worker that only waits for a CPU, or has much to read, is not to be given up.
static bool is_blocked(const struct trip *trip)
{
	struct op_thread_state worker;
	if (!trip->worker)
		return op_now(CLOCK_MONOTONIC) > trip->job.submitted + PATIENCE_FOR_A_THREAD;
	return !op_live_read_thread(getpid(), trip->worker, &worker) || worker.letter != 'R';
}

// Gives the time for which it was blocked. Once there is an outcome, the trip has been freed.
static uint64_t await(struct op_scout *scout, const struct trip *trip,
		      const struct outcome *outcome)
{
	struct pollfd news = { .fd = op_jobs_fd(scout->jobs), .events = POLLIN };
	uint64_t blocked = 0;
	while (!outcome->errand && blocked < PATIENCE) {
		if (!poll(&news, 1, TICK / OP_MILLISECOND) && is_blocked(trip))
			blocked += TICK;
		op_jobs_collect(scout->jobs);
	}
	return blocked;
}

static struct op_error *make_trip(struct op_scout *scout, struct op_errand **errand)
{
	static const struct op_job_ops ops = { run_trip, finish_trip, free_trip };
	if (!scout->jobs)
		OP_TRY(op_jobs_new(NO_TIME_LIMIT, &scout->jobs));
	struct trip *trip = malloc(sizeof(*trip));
	OP_TRY_ALLOC(trip);
	const struct op_errand sent = **errand;
	struct outcome outcome = { 0 };
	*trip = (struct trip){ .job = { .ops = &ops, .uid = sent.uid },
			       .errand = OP_TAKE(*errand),
			       .scout = scout,
			       .awaited = &outcome };
	op_jobs_submit(scout->jobs, &trip->job);
	uint64_t blocked = await(scout, trip, &outcome);
	scout->spent += outcome.cost;

	struct op_scout_account *account = account_of(scout, sent.uid);
	account->paid_until = OP_MAX(account->paid_until, op_now(CLOCK_MONOTONIC)) +
			      sent.price * outcome.cost + OP_PRICE_ON_DEMAND * blocked;
	*errand = outcome.errand;
	if (outcome.errand)
		return NULL;
	trip->awaited = NULL;
	account->stuck++;
	OP_TRY_ALLOC(op_id_map_put(&scout->stuck_pids, sent.pid, 0));
	return NULL;
}

struct op_error *op_scout_send(struct op_scout *scout, struct op_errand **errand)
{
	if (is_trusted((*errand)->uid)) {
		scout->spent += run_errand(*errand);
		return NULL;
	}
	bool is_willing = op_scout_is_willing(scout, (*errand)->pid, (*errand)->uid);
	struct op_error *err = is_willing ? make_trip(scout, errand) : NULL;
	if ((err || !is_willing) && *errand) {
		(*errand)->free(*errand);
		*errand = NULL;
	}
	return err;
}
