#include "pp/gprof/run.h"

#include "libutil/file.h"
#include "libutil/progress.h"
#include "pp/format/gmon.h"
#include "pp/gprof/differences.h"
#include "pp/profile/caveats.h"
#include "pp/subject.h"

void op_gprof_options_release(struct op_gprof_options *options)
{
	op_shared_options_release(&options->shared);
	free(options->output);
}

// `opgprof -o prog prog` is one slip away from `opgprof -o prog.gmon prog`.
static struct op_error *check_output(const char *path)
{
	OP_AUTO(op_binary) *binary = op_binary_open(path);
	return binary ?
		       op_error_advise(op_error_new(EEXIST, "the output file %s is a binary", path),
				       "-o names the file to write. Give the binary after it.") :
		       NULL;
}

static struct op_error *make_gmon(const struct op_gprof_options *options,
				  const struct op_strings *words, const struct op_notices *notices,
				  struct op_buffer *bytes)
{
	OP_ACTIVITY(building, notices, .what = "Building the profile");
	struct op_subject_request request = {
		.options = &options->shared,
		.query = { .grouping = OP_BY_EVENT | OP_BY_CALLERS,
			   .image_rule = OP_MATCH_ANY_FRAME,
			   .merge = OP_MERGE_UNIT_MASK },
		.omits_caveats = true,
	};
	OP_SCOPED(op_subject) subject = { 0 };
	OP_TRY(op_subject_open(&subject, &request, words, notices));
	struct op_gprof_target target;
	OP_TRY(op_gprof_choose(&subject.profile, subject.resolver, notices, &target));
	// What the kernel hides from a timer is nothing to the profile of a program.
	subject.profile.circumstances.lacks_nmi &= target.symbols->is_kernel;
	op_give_caveats(&subject.profile, op_profile_has_stacks(&subject.profile), notices);

	OP_SCOPED(op_gprof_counts) counts = { 0 };
	OP_SCOPED(op_gmon) gmon = { 0 };
	OP_TRY(op_gprof_count(&target, options->shared.threshold, &counts));
	OP_TRY(op_gmon_build(&target, &counts, &gmon));
	OP_TRY(op_tell_gprof_differences(&target, &counts, notices));

	op_write_gmon(&gmon, bytes);
	return bytes->failed ? &op_out_of_memory : NULL;
}

struct op_error *op_gprof_run(const struct op_gprof_options *options,
			      const struct op_strings *words, const struct op_notices *notices)
{
	const char *output = options->output ? options->output : OP_GMON_FILE;
	OP_TRY(check_output(output));
	OP_SCOPED(op_buffer) bytes = { 0 };
	OP_TRY(make_gmon(options, words, notices, &bytes));
	OP_SAVING_ACTIVITY(saving, notices, output);
	return op_error_advise(
		op_replace_file(output, bytes.data, bytes.size, 0666),
		"Give --output-filename a file in a directory that you can write to.");
}
