#include "daemon/off_cpu/ledger.h"

#include "daemon/off_cpu/timesheet.h"
#include "libutil/clock.h"

// A wait with no stack is worth a look once it is this old, and waits this long for one.
#define LEAST_AGE_TO_LOOK OP_MILLISECOND
#define PATIENCE_FOR_LOOK (500 * OP_MILLISECOND)
// A thread that was found ready to run, and gets no CPU in this time, had one all along.
#define PATIENCE_FOR_CPU OP_SECOND

enum phase {
	UNKNOWN, // No switch of it has been seen. The first one tells what it did until then.
	ON_CPU,
	OFF_CPU,
};

struct op_thread_account {
	struct op_timesheet sheet;
	enum phase phase;
	uint64_t charged_until;
	uint32_t cpu;

	// The present wait, or what it would be if the phase is unknown.
	struct wait {
		enum op_state state;
		bool may_be_io, was_looked_at;
		bool runs_unseen;	     // Its wake-ups then tell nothing.
		uint64_t began_at, woken_at; // The latter is 0 until then.
		struct op_site *site;	     // May be NULL.
		// Of a look, whose findings hold only if the thread has not run by then.
		uint64_t found_at;
		enum op_state found_state;
		struct op_site *found_site; // May be NULL.
	} wait;
};

static void enter(struct op_thread_account *account, enum phase phase, enum op_state state,
		  uint64_t time)
{
	op_site_unref(account->wait.site);
	op_site_unref(account->wait.found_site);
	account->phase = phase;
	account->charged_until = OP_MAX(account->charged_until, time);
	account->wait =
		(struct wait){ .state = state, .may_be_io = phase == UNKNOWN, .began_at = time };
}

static void free_account(struct op_thread_account *account)
{
	op_timesheet_release(&account->sheet);
	op_site_unref(account->wait.site);
	op_site_unref(account->wait.found_site);
	free(account);
}

void op_ledger_release(struct op_ledger *ledger)
{
	OP_MAP_FOR_EACH(slot, &ledger->accounts)
		free_account(slot->value);
	op_account_map_release(&ledger->accounts);
}

static struct op_thread_account *find_account(const struct op_ledger *ledger, uint32_t tid)
{
	struct op_thread_account **found = op_account_map_find(&ledger->accounts, tid);
	return found ? *found : NULL;
}

// An ended thread still leaves its CPU, never to come back.
static struct op_task *living_task(const struct op_ledger *ledger, uint32_t tid)
{
	struct op_task **task = op_task_map_find(&ledger->sites->processes->tasks, tid);
	return task && !(*task)->has_exited && !(*task)->process->is_replaced ? *task : NULL;
}

// *ret is NULL for a thread that does not live.
static struct op_error *account_for(struct op_ledger *ledger, uint32_t tid,
				    struct op_thread_account **ret)
{
	*ret = find_account(ledger, tid);
	struct op_task *task = *ret || !tid ? NULL : living_task(ledger, tid);
	if (!task)
		return NULL;
	OP_AUTO_FREE struct op_thread_account *account = calloc(1, sizeof(*account));
	OP_TRY_ALLOC(account && op_account_map_put(&ledger->accounts, tid, account));
	account->sheet = (struct op_timesheet){ .sites = ledger->sites, .task = op_task_ref(task) };
	enter(account, UNKNOWN, OP_SLEEPING, ledger->now);
	*ret = OP_TAKE(account);
	return NULL;
}

static struct op_spell take_spell(struct op_thread_account *account, enum op_state state,
				  uint64_t time)
{
	struct op_spell spell = {
		.from = account->charged_until, .to = time, .cpu = account->cpu, .state = state
	};
	account->charged_until = OP_MAX(account->charged_until, time);
	return spell;
}

static struct op_error *charge_running(struct op_thread_account *account, uint64_t time)
{
	struct op_spell spell = take_spell(account, OP_RUNNING, time);
	return op_timesheet_charge(&account->sheet, NULL, &spell);
}

static bool finding_holds(const struct wait *wait, uint64_t time)
{
	return wait->found_at && wait->found_at <= time;
}

static struct op_site *site_at(const struct wait *wait, uint64_t time)
{
	return wait->found_site && finding_holds(wait, time) ? wait->found_site : wait->site;
}

static bool wants_look(const struct wait *wait)
{
	return !wait->found_at && (!wait->site || op_site_registers(wait->site));
}

// The thread has not been on a CPU from the wait's beginning until `time`.
static struct op_error *charge_wait(struct op_thread_account *account, uint64_t time, bool is_over)
{
	const struct wait *wait = &account->wait;
	struct op_spell spell = take_spell(account, wait->state, time);
	uint64_t end = wait->woken_at ? wait->woken_at : time;
	spell.woken_at = wait->woken_at;
	spell.length = end - OP_MIN(wait->began_at, end);
	spell.may_be_io = wait->may_be_io && wait->state == OP_SLEEPING;
	if (spell.may_be_io && finding_holds(wait, time) && wait->found_state != OP_RUNNABLE) {
		spell.state = wait->found_state;
		spell.may_be_io = false;
	}
	struct op_site *site = site_at(wait, time);
	if (account->phase == UNKNOWN)
		return op_timesheet_charge(&account->sheet, site, &spell);
	if (!site)
		return op_timesheet_weigh(&account->sheet, &spell);
	OP_TRY(op_timesheet_charge(&account->sheet, site, &spell));
	return is_over ? op_timesheet_offer(&account->sheet, site, &spell) : NULL;
}

// Its switches may be withheld, so only its first one can show that it has waited for a CPU.
static struct op_error *charge_unknown(struct op_thread_account *account, uint64_t time, bool must)
{
	const struct wait *wait = &account->wait;
	if (wait->state == OP_RUNNABLE || !finding_holds(wait, time))
		return NULL;
	if (wait->found_state != OP_RUNNABLE)
		return charge_wait(account, wait->woken_at ? wait->woken_at : time, false);
	return !wait->woken_at && (must || time > wait->found_at + PATIENCE_FOR_CPU) ?
		       charge_running(account, time) :
		       NULL;
}

static struct op_error *charge_open(struct op_thread_account *account, uint64_t time, bool must)
{
	const struct wait *wait = &account->wait;
	if (account->phase == ON_CPU)
		return charge_running(account, time);
	if (account->phase == UNKNOWN)
		return charge_unknown(account, time, must);
	return site_at(wait, time) || must || time > wait->began_at + PATIENCE_FOR_LOOK ?
		       charge_wait(account, time, false) :
		       NULL;
}

static struct op_error *take_finding(struct op_ledger *ledger, struct op_thread_account *account,
				     const struct op_record *record)
{
	struct wait *wait = &account->wait;
	if (account->phase == ON_CPU || !wants_look(wait))
		return NULL;
	wait->was_looked_at = true;
	wait->found_at = record->time;
	wait->found_state = record->sample.state;
	if (account->phase == UNKNOWN)
		account->cpu = record->sample.cpu;
	if (record->sample.lacks_stack)
		return NULL;
	struct op_record found = *record;
	if (wait->site)
		found.sample.user.registers = *op_site_registers(wait->site);
	return op_site_new(ledger->sites, &found, account->sheet.task, &wait->found_site);
}

static struct op_error *switch_out(struct op_ledger *ledger, struct op_thread_account *account,
				   const struct op_record *record)
{
	const struct op_sample *sample = &record->sample;
	account->cpu = sample->cpu;
	if (account->phase != OFF_CPU)
		OP_TRY(charge_running(account, record->time));
	enter(account, OFF_CPU, sample->state, record->time);
	account->wait.may_be_io = sample->lacks_stack && sample->may_be_io;
	return sample->lacks_stack ?
		       NULL :
		       op_site_new(ledger->sites, record, account->sheet.task, &account->wait.site);
}

static struct op_error *switch_in(struct op_thread_account *account, const struct op_record *record)
{
	struct wait *wait = &account->wait;
	if (account->phase == ON_CPU)
		return NULL;
	if (account->phase == UNKNOWN && !wait->woken_at && finding_holds(wait, record->time) &&
	    wait->found_state == OP_RUNNABLE)
		wait->state = OP_RUNNABLE;
	if (account->phase == UNKNOWN && !wait->found_site)
		account->cpu = record->sample.cpu;
	OP_TRY(charge_wait(account, record->time, true));
	enter(account, ON_CPU, OP_RUNNING, record->time);
	account->cpu = record->sample.cpu;
	return NULL;
}

static void wake_up(struct op_ledger *ledger, const struct op_record *record)
{
	struct op_thread_account *account = find_account(ledger, record->tid);
	if (!account || account->phase == ON_CPU || account->wait.state == OP_RUNNABLE ||
	    account->wait.runs_unseen)
		return;
	struct wait *wait = &account->wait;
	if (!wait->woken_at) {
		wait->woken_at = record->time;
		return;
	}
	// It cannot be woken twice without running in between, though no switch has told of that.
	wait->woken_at = 0;
	if (account->phase == OFF_CPU || (wait->found_at && wait->found_state != OP_RUNNABLE))
		enter(account, UNKNOWN, OP_SLEEPING, record->time);
	wait->runs_unseen = wait->was_looked_at = true;
}

static struct op_error *take_switch(struct op_ledger *ledger, const struct op_record *record)
{
	struct op_thread_account *account;
	OP_TRY(account_for(ledger, record->tid, &account));
	if (!account || account->sheet.task->process->pid != record->pid)
		return NULL;
	if (record->type == OP_RECORD_SWITCH_IN)
		return switch_in(account, record);
	return record->sample.was_found ? take_finding(ledger, account, record) :
					  switch_out(ledger, account, record);
}

static struct op_error *end_thread(struct op_ledger *ledger, uint32_t tid, uint64_t time)
{
	struct op_thread_account *account = find_account(ledger, tid);
	if (!account)
		return NULL;
	if (account->phase == ON_CPU)
		OP_TRY(charge_running(account, time));
	OP_TRY(op_timesheet_age(&account->sheet, time, true));
	free_account(account);
	op_account_map_remove(&ledger->accounts, tid);
	return NULL;
}

static struct op_error *follow_task(struct op_ledger *ledger, const struct op_record *record)
{
	// A source describes an old thread by records with the time of its start.
	bool is_news = ledger->now && record->time >= ledger->now;
	struct op_thread_account *account;
	if (is_news && record->type == OP_RECORD_FORK)
		OP_TRY(end_thread(ledger, record->tid, 0));
	OP_TRY(account_for(ledger, record->tid, &account));
	struct op_task *task = living_task(ledger, record->tid);
	if (!account || !task)
		return NULL;
	if (is_news && record->type == OP_RECORD_FORK) {
		enter(account, UNKNOWN, OP_RUNNABLE, record->time);
		OP_TRY(op_site_new_bare(ledger->sites, OP_SITE_NEW_THREAD, record->time, task,
					&account->wait.site));
	} else if (is_news && record->type == OP_RECORD_EXEC && account->phase != ON_CPU) {
		enter(account, ON_CPU, OP_RUNNING, record->time);
	} else if (is_news) {
		OP_TRY(charge_open(account, record->time, false));
	}
	if (task == account->sheet.task)
		return NULL;
	if (account->wait.site)
		op_site_rename(account->wait.site, task);
	if (account->wait.found_site)
		op_site_rename(account->wait.found_site, task);
	return op_timesheet_rename(&account->sheet, task);
}

// Whatever a thread was doing, it may have stopped unseen.
static struct op_error *begin_gap(struct op_ledger *ledger, uint64_t time)
{
	if (ledger->is_in_gap)
		return NULL;
	ledger->is_in_gap = true;
	OP_MAP_FOR_EACH(slot, &ledger->accounts)
		OP_TRY(charge_open(slot->value, OP_MAX(time, ledger->now), true));
	return NULL;
}

static void reach(struct op_ledger *ledger, uint64_t time)
{
	if (ledger->is_in_gap || !ledger->now) {
		OP_MAP_FOR_EACH(slot, &ledger->accounts) {
			enter(slot->value, UNKNOWN, OP_SLEEPING, time);
			slot->value->wait.was_looked_at = ledger->follows_command && !ledger->now;
		}
	}
	ledger->is_in_gap = false;
	ledger->now = OP_MAX(ledger->now, time);
}

struct op_error *op_ledger_take(struct op_ledger *ledger, const struct op_record *record)
{
	switch (record->type) {
	case OP_RECORD_SWITCH_OUT ... OP_RECORD_SWITCH_IN:
		if (record->type != OP_RECORD_SWITCH_OUT || !record->sample.was_found)
			reach(ledger, record->time);
		if (record->type != OP_RECORD_WAKE_UP)
			return take_switch(ledger, record);
		wake_up(ledger, record);
		return NULL;
	case OP_RECORD_FORK ... OP_RECORD_NAME:
		return follow_task(ledger, record);
	case OP_RECORD_EXIT:
		return end_thread(ledger, record->tid, ledger->is_in_gap ? 0 : record->time);
	case OP_RECORD_TALLY:
		return record->tally.cause == OP_SWITCH_RECORDS_LOST ||
				       record->tally.cause == OP_TASK_RECORDS_LOST ?
			       begin_gap(ledger, record->time) :
			       NULL;
	case OP_RECORD_PROGRESS:
		reach(ledger, record->time);
		return NULL;
	default:
		return NULL;
	}
}

struct op_error *op_ledger_catch_up(struct op_ledger *ledger, bool must)
{
	// A thread that calls exec takes over its leader's tid, and its own ends with no record.
	OP_SCOPED(op_u32s) gone = { 0 };
	OP_MAP_FOR_EACH(slot, &ledger->accounts) {
		struct op_thread_account *account = slot->value;
		if (account->sheet.task->process->is_replaced)
			OP_TRY_ALLOC(op_u32s_push(&gone, slot->key));
		else
			OP_TRY(charge_open(account, ledger->now, must));
		OP_TRY(op_timesheet_age(&account->sheet, ledger->now, must));
	}
	OP_VECTOR_FOR_EACH(tid, &gone)
		OP_TRY(end_thread(ledger, *tid,
				  find_account(ledger, *tid)->sheet.task->process->replaced_at));
	return NULL;
}

static int compare_ages(const void *left, const void *right)
{
	const struct op_unseen_wait *a = left, *b = right;
	return OP_COMPARE(a->since, b->since);
}

bool op_ledger_list_unseen(const struct op_ledger *ledger, struct op_unseen_waits *ret)
{
	OP_MAP_FOR_EACH(slot, &ledger->accounts) {
		const struct op_thread_account *account = slot->value;
		const struct wait *wait = &account->wait;
		if (account->phase == ON_CPU || wait->was_looked_at || !wants_look(wait) ||
		    wait->woken_at || wait->state == OP_RUNNABLE ||
		    (account->phase == OFF_CPU && ledger->now < wait->began_at + LEAST_AGE_TO_LOOK))
			continue;
		struct op_unseen_wait unseen = { wait->began_at, account->sheet.task->process->pid,
						 account->sheet.task->tid,
						 account->phase == UNKNOWN };
		if (!op_unseen_waits_push(ret, unseen))
			return false;
	}
	op_unseen_waits_sort(ret, compare_ages);
	return true;
}

void op_ledger_note_look(struct op_ledger *ledger, uint32_t tid)
{
	struct op_thread_account *account = find_account(ledger, tid);
	if (account)
		account->wait.was_looked_at = true;
}
