#include "utils/import/import.h"

#include <inttypes.h>
#include <libgen.h>

#include "daemon/recorder.h"
#include "daemon/source/perf_data/header.h"
#include "daemon/source/perf_data/replay.h"
#include "libdb/causes.h"
#include "libdb/image_store.h"
#include "libdb/original_file.h"
#include "libutil/file.h"
#include "libutil/progress.h"
#include "utils/import/folded.h"
#include "utils/import/input.h"

struct import {
	const struct op_import_request *request;
	const char *name;
	int fd;
	struct op_session_dir *dir;
	struct op_totals totals;
};

static void import_release(struct import *import)
{
	op_session_dir_free(import->dir);
	op_close(&import->fd);
}

static struct op_error *stage(struct import *import, bool is_system_wide)
{
	const char *chosen = import->request->settings.session_dir;
	const char *path = chosen ? chosen : OP_LOCAL_SESSION_DIR;
	OP_AUTO_FREE char *parent = strdup(path);
	OP_TRY_ALLOC(parent);
	OP_TRY(op_error_advise(op_make_directories(dirname(parent), 0777),
			       "Choose another with --session-dir."));
	struct op_access access = op_access_for_user(is_system_wide);
	OP_TRY(op_session_dir_open(path, &access, &import->dir));
	return op_session_dir_stage(import->dir, import->request->append);
}

static struct op_error *refuse_all_left_out(const uint64_t *tallies)
{
	enum op_tally commonest = OP_LOST_DAMAGED;
	for (enum op_tally cause = OP_SKIPPED_IDLE; cause <= OP_SKIPPED_OUTSIDE; cause++)
		commonest = tallies[cause] > tallies[commonest] ? cause : commonest;
	return op_error_advise(op_error_new(ENODATA, "all its samples are left out: %s",
					    op_cause_of_tally(commonest).what),
			       "Record again, while the workload runs.");
}

static struct op_error *import_perf_data(struct import *import)
{
	const struct op_import_request *request = import->request;
	OP_AUTO(op_source) *source = NULL;
	OP_TRY(op_perf_data_open(import->fd, import->name, &request->settings, request->notices,
				 &source));
	OP_TRY(stage(import, source->recording.scope == OP_SCOPE_SYSTEM));
	op_allow_all_descriptors(); // Many binaries may wait to be read at once.
	struct op_recorder_options options = { .settings = &request->settings,
					       .dir = import->dir,
					       .notices = request->notices,
					       .trace = { request->trace_topics,
							  request->notices } };
	OP_AUTO(op_recorder) *recorder = NULL;
	struct op_source *replay = source;
	OP_TRY(op_recorder_start(OP_TAKE(source), &options, &recorder));
	OP_ACTIVITY(importing, request->notices, .what = "Importing", .subject = import->name);
	while (!op_recorder_is_exhausted(recorder)) {
		OP_TRY(op_recorder_run(recorder, NULL, 0));
		op_perf_data_tell_progress(replay, &importing);
	}
	OP_TRY(op_recorder_finish(recorder, NULL));
	import->totals = *op_recorder_totals(recorder);
	if (import->totals.tallies[OP_LOST_UNWRITTEN])
		return op_error_advise(op_error_new(ENOSPC,
						    "not all samples could be written to %s",
						    op_session_dir_path(import->dir)),
				       "Free some space there, or use another --session-dir.");
	return import->totals.samples ? NULL : refuse_all_left_out(import->totals.tallies);
}

static struct op_error *import_folded(struct import *import)
{
	__attribute__((cleanup(op_drop_file))) FILE *in = fdopen(import->fd, "r");
	OP_TRY_ALLOC(in);
	op_take_fd(&import->fd);
	OP_TRY(stage(import, false));
	OP_TRY(op_import_folded(in, import->dir, import->request->settings.separation,
				import->request->notices, &import->totals.samples));
	return import->totals.samples ?
		       NULL :
		       op_error_advise(op_error_new(ENODATA, "it holds no samples"),
				       "Check the command that wrote it.");
}

static struct op_error *import_by_content(struct import *import)
{
	char start[OP_PERF_MAGIC_SIZE] = "";
	OP_TRY(op_import_open_input(import->request->input, import->name, import->request->notices,
				    &import->fd));
	OP_ACTIVITY(importing, import->request->notices, .what = "Importing",
		    .subject = import->name);
	if (pread(import->fd, start, sizeof(start), 0) < 0)
		return op_error_errno("cannot read it");
	if (memcmp(start, OP_ORIGINAL_MAGIC, strlen(OP_ORIGINAL_MAGIC)) == 0)
		return op_error_advise(
			op_error_new(EINVAL, "it is a sample file of OProfile 0.9 or 1.x"),
			"To convert it, give --abi and --output.");
	return op_is_perf_data(start) ? import_perf_data(import) : import_folded(import);
}

static void sum_up(const struct import *import)
{
	const struct op_notices *notices = import->request->notices;
	const uint64_t *tallies = import->totals.tallies;
	if (tallies[OP_LOST_DAMAGED])
		op_notify(notices, "warning: %" PRIu64 " samples of %s are damaged, and left out",
			  tallies[OP_LOST_DAMAGED], import->name);
	uint64_t lost = op_lost_samples(tallies) - tallies[OP_LOST_DAMAGED];
	if (lost)
		op_notify(notices,
			  "warning: perf lost %" PRIu64 " samples or other records while it "
			  "recorded; give it a larger -m or a lower -F",
			  lost);
	for (enum op_tally cause = OP_SKIPPED_IDLE; cause <= OP_SKIPPED_OUTSIDE; cause++)
		if (tallies[cause])
			op_notify(notices, "%" PRIu64 " samples are left out: %s", tallies[cause],
				  op_cause_of_tally(cause).what);
	op_notify(notices, "imported %" PRIu64 " samples into %s", import->totals.samples,
		  op_session_dir_path(import->dir));
}

struct op_error *op_import(const struct op_import_request *request)
{
	bool is_standard_input = strcmp(request->input, OP_STANDARD_INPUT) == 0;
	OP_SCOPED(import) import = { .request = request,
				     .name = is_standard_input ? "standard input" : request->input,
				     .fd = -1 };
	OP_TRY(op_error_within(import_by_content(&import), "cannot import %s", import.name));
	OP_ACTIVITY(finishing, request->notices, .what = "Finishing the session");
	OP_TRY(op_session_dir_commit(import.dir, request->notices));
	op_notify_error(request->notices, op_image_store_prune(import.dir));
	sum_up(&import);
	return NULL;
}
