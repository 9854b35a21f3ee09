#include "tests/fuzz/reports.h"

#include "pp/report_run.h"

static const struct {
	struct op_report_options options;
	const char *spec;
} reports[FUZZ_REPORTS] = {
	{ .options = { .has_separation = true, .separation = 15 } },
	{ .options = { .view.details = true, .view.locations = true, .inline_frames = true } },
	{ .options = { .view.arcs = true } },
	{ .options = { .tree = true } },
	{ .options = { .health = true } },
	{ .options = { .symbols = true, .shared.seconds = true } },
	{ .options = { .owners = OP_OWNER_PROCESS }, .spec = "since:@1700000001" },
	{ .options = { .owners = OP_OWNER_THREAD, .wall = true } },
	{ .options = { .timeline_step = OP_CHOSEN_STEP } },
	{ .options = { .boot = true } },
	{ .options = { .xml = true, .view.arcs = true } },
	{ .options = { .format = "folded" }, .spec = "not-under:x*" },
	{ .options = { .format = "svg" } },
	{ .options = { .format = "html" } },
	{ .options = { .format = "json", .symbols = true }, .spec = "until:@1700000001" },
	{ .options = { .format = "jsonl" } },
	{ .options = { .format = "pprof" } },
	{ .options = { .shared.seconds = true }, .spec = "{,session:current,},{,}" },
};

void fuzz_report(const struct fuzz_input *input)
{
	struct op_report_options options = reports[input->variant].options;
	const char *spec = reports[input->variant].spec;
	options.shared.session_dir = (char *)input->dir;
	OP_SCOPED(op_strings) words = { 0 };
	__attribute__((cleanup(op_drop_file))) FILE *out = fopen("/dev/null", "we");
	FUZZ_CHECK(out && op_strings_split(&words, spec ? spec : ""));
	fuzz_ok(op_report_run(&options, "opreport", &words, &fuzz_notices, out, &(bool){ false }));
}
