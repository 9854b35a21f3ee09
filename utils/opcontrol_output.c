#include "utils/opcontrol_output.h"

#include <inttypes.h>

#include "daemon/run_log.h"
#include "libutil/printable.h"
#include "utils/help/listing.h"

struct op_error *op_print_events(void)
{
	OP_SCOPED(op_catalog) catalog = { 0 };
	OP_SCOPED(op_listing) listing = { 0 };
	OP_TRY(op_listing_build(&listing, &catalog));
	op_listing_write_text(&listing, stdout);
	return NULL;
}

static void print_name(FILE *out, const char *before, const char *name, const char *after)
{
	fputs(before, out);
	op_print_text(out, name, OP_ESCAPE_AS_HEX);
	fputs(after, out);
}

void op_print_start(const struct op_control *control, const struct op_daemon_state *state,
		    bool launched, bool sampling)
{
	if (launched) {
		if (!control->wanted.events.count)
			printf("Using default event: %s\n", state->first_event);
		printf("Using 2.6+ OProfile kernel interface.\n");
		print_name(stdout, "Using log file ", op_settings_session_dir(&control->wanted),
			   "/" OP_SAMPLES_DIR "/" OP_DAEMON_LOG "\n");
		printf("Daemon started.\n");
	}
	if (sampling)
		printf("Profiler running.\n");
}

static void print_settings(FILE *out, const struct op_settings *settings)
{
	print_name(out, "Session-dir: ", op_settings_session_dir(settings), "\n");
	for (size_t i = 0; i < settings->events.count; i++) {
		OP_SCOPED(op_buffer) spec = { 0 };
		op_event_spec_format(&settings->events.items[i], &spec);
		fprintf(out, "Event %zu: %s\n", i, op_buffer_text(&spec));
	}
	static const char *const separations[] = { " library", " kernel", " thread", " cpu" };
	fputs("Separate options:", out);
	for (size_t i = 0; i < OP_COUNT(separations); i++)
		fputs(settings->separation >> i & 1 ? separations[i] : "", out);
	fputs(settings->separation ? "\n" : " none\n", out);
	print_name(out, "vmlinux file: ", settings->vmlinux ? settings->vmlinux : "none", "\n");
	OP_AUTO_FREE char *images = op_strings_join(&settings->images, ",");
	print_name(out, "Image filter: ", images && *images ? images : "none", "\n");
	if (settings->callers == OP_ALL_CALLERS)
		fputs("Call-graph depth: all\n", out);
	else
		fprintf(out, "Call-graph depth: %" PRIu32 "\n", settings->callers);
	if (settings->off_cpu)
		fputs("Off-CPU time: recorded\n", out);
	if (settings->keep.size || settings->keep.age)
		fprintf(out, "Keep: %s\n", op_keep_text(settings->keep).text);
	if (settings->buffer_size)
		fprintf(out, "Buffer size: %" PRIu64 "\n", settings->buffer_size);
	if (settings->buffer_watershed)
		fprintf(out, "CPU buffer watershed: %" PRIu64 "\n", settings->buffer_watershed);
	if (settings->cpu_buffer_size)
		fprintf(out, "CPU buffer size: %" PRIu64 "\n", settings->cpu_buffer_size);
}

void op_print_status(const struct op_control *control, const struct op_daemon_state *state)
{
	if (state->exists)
		printf("Daemon %s: pid %d\n", state->is_sampling ? "running" : "paused",
		       state->pid);
	else
		printf("Daemon not running\n");
	print_settings(stdout, &control->active);
	fflush(stdout);
	fputs(state->description, stderr);
	if (!control->has_pending)
		return;
	const struct op_settings *wanted = &control->wanted;
	fputs("Settings pending until the next opcontrol --start:\n", stderr);
	print_settings(stderr, wanted);
	fprintf(stderr, "Source choice: %s\nStack bytes: %" PRIu32 "\n",
		op_source_choice_name(wanted->source), op_settings_stack_bytes(wanted));
}
