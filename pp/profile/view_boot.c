// A boot: the kernel's start, the initramfs and what followed, each split by its use of time.
#include <inttypes.h>

#include "pp/profile/boot_lines.h"

// Unless a threshold is given:
#define LEAST_PERCENT 1
#define MOST_ROWS 10

struct account {
	const struct op_view_input *input;
	const struct op_boot *boot;
	struct op_report *report;
	bool failed;
	struct op_boot_lines lines;

	enum op_boot_phase phase; // That is being written.
	uint64_t length;
};

static void account_release(struct account *account)
{
	op_boot_lines_release(&account->lines);
}

static void add_finding(struct account *account, struct op_finding finding, char *what)
{
	account->failed |= !op_report_add_finding(account->report, finding, what);
}

static OP_PRINTF(4, 5) void add_time(struct account *account, unsigned int depth, uint64_t time,
				     const char *format, ...)
{
	add_finding(
		account,
		(struct op_finding){ depth, true, op_share_of(time, account->length), NULL, NULL },
		OP_FORMAT_ARGUMENTS(format));
}

static OP_PRINTF(3, 4) void add_fact(struct account *account, const char *remedy,
				     const char *format, ...)
{
	add_finding(account, (struct op_finding){ .remedy = remedy }, OP_FORMAT_ARGUMENTS(format));
}

static bool is_worth_row(const struct account *account, uint64_t time, size_t rows_above)
{
	double threshold = account->input->options->threshold;
	double percent = op_percent(time, account->length);
	return threshold > 0 ? percent >= threshold :
			       percent >= LEAST_PERCENT && rows_above < MOST_ROWS;
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct account *account = context;
	const struct op_boot_line *a = &account->lines.items[*(const uint32_t *)left],
				  *b = &account->lines.items[*(const uint32_t *)right];
	int order = OP_COMPARE(b->times[account->phase], a->times[account->phase]);
	return order ? order : strcmp(a->name, b->name);
}

static void add_functions(struct account *account, const struct op_u32s *order, uint32_t owner)
{
	size_t rows = 0;
	OP_VECTOR_FOR_EACH(index, order) {
		const struct op_boot_line *line = &account->lines.items[*index];
		uint64_t time = line->times[account->phase];
		if (!line->is_owner && line->owner == owner && is_worth_row(account, time, rows++))
			add_time(account, 3, time, "%s", line->name);
	}
}

static void add_owners(struct account *account, const struct op_u32s *order, enum op_boot_use use)
{
	size_t rows = 0, others = 0;
	uint64_t others_time = 0;
	OP_VECTOR_FOR_EACH(index, order) {
		const struct op_boot_line *line = &account->lines.items[*index];
		uint64_t time = line->times[account->phase];
		if (!line->is_owner || line->use != use || !time)
			continue;
		if (is_worth_row(account, time, rows++)) {
			add_time(account, 2, time, "%s", line->name);
			add_functions(account, order, *index);
		} else {
			others++;
			others_time += time;
		}
	}
	if (others && is_worth_row(account, others_time, 0))
		add_time(account, 2, others_time, "(%zu more)", others);
}

static void add_phase(struct account *account, enum op_boot_phase phase, const char *name,
		      uint64_t start, uint64_t end)
{
	static const char *const uses[OP_BOOT_USES] = { "computing", "waiting for I/O",
							"waiting for devices", "idle" };
	account->phase = phase;
	account->length = end - start;
	OP_SCOPED(op_u32s) order = { 0 };
	for (uint32_t i = 0; i < account->lines.count; i++)
		account->failed |= !op_u32s_push(&order, i);
	OP_SORT_WITH(&order, compare_lines, account);
	add_time(account, 0, account->length, "%s, from %.3f to %.3f s", name, op_seconds(start),
		 op_seconds(end));
	for (enum op_boot_use use = 0; use < OP_BOOT_USES; use++) {
		add_time(account, 1, account->boot->times[phase][use], "%s", uses[use]);
		add_owners(account, &order, use);
	}
}

static void add_time_before_sampling(struct account *account)
{
	const struct op_boot_log *log = &account->boot->log;
	uint64_t length = account->length = account->boot->start;
	add_time(account, 0, length, "Before the sampling, from 0 to %.3f s", op_seconds(length));
	if (log->initcall_count)
		add_time(account, 1, log->initcall_time, "%" PRIu64 " initcalls",
			 log->initcall_count);
	for (size_t i = 0; i < OP_KEPT_INITCALLS; i++)
		if (is_worth_row(account, log->slowest[i].duration, i))
			add_time(account, 2, log->slowest[i].duration, "%s", log->slowest[i].name);
	if (log->initramfs_time)
		add_time(account, 1, log->initramfs_time, "programs, until the driver had loaded");
	add_time(account, 1, length - OP_MIN(length, log->initcall_time + log->initramfs_time),
		 "unseen");
}

static void add_facts(struct account *account)
{
	const struct op_boot *boot = account->boot;
	const struct op_host *host = &account->input->profile->circumstances.newest.host;
	add_fact(account, NULL, "The boot of %s, with Linux %s on %" PRIu32 " CPU%s",
		 op_date_of(boot->wall_offset).text, host->kernel_release, host->cpu_count,
		 host->cpu_count == 1 ? "" : "s");
	if (boot->init_time)
		add_fact(account, NULL, "The real init, %s, began at %.3f s", boot->init_path,
			 op_seconds(boot->init_time));
	else
		add_fact(account, NULL, "The real init did not begin during the sampling");
	if (boot->was_full)
		add_fact(account, "Boot with a larger oprofile.boot_buffer, such as 256M.",
			 "The driver's buffer was full at %.3f s; what came later is only counted",
			 op_seconds(boot->end));
	if (boot->log.lacks_start)
		add_fact(account, "Boot with log_buf_len=4M.",
			 "The kernel's log had lost its start, and any initcalls in it");
	else if (!boot->log.initcall_count)
		add_fact(account, "Boot with initcall_debug.",
			 "The kernel's log has no times of initcalls");
}

static struct op_error *build_boot(const struct op_view_input *input, struct op_report *report)
{
	const struct op_boot *boot = &input->profile->circumstances.newest.boot;
	OP_SCOPED(account) account = { .input = input, .boot = boot, .report = report };
	OP_TRY(op_count_boot(input, &report->strings, &account.lines));
	add_facts(&account);
	add_time_before_sampling(&account);
	if (boot->init_time) {
		add_phase(&account, OP_BEFORE_INIT, "The initramfs", boot->start, boot->init_time);
		add_phase(&account, OP_FROM_INIT, "The real init", boot->init_time, boot->end);
	} else {
		add_phase(&account, OP_BEFORE_INIT, "The sampling", boot->start, boot->end);
	}
	return account.failed ? &op_out_of_memory : NULL;
}

const struct op_view_ops op_boot_view = { OP_BY_EVENT | OP_BY_TASK | OP_BY_STATE | OP_BY_STEP |
						  OP_BY_CALLERS,
					  OP_MATCH_PROCESS, OP_SPLIT_NOTHING, build_boot };
