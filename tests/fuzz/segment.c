// A segment, in each report and under the daemon's upkeep; or a session's index.
#include "libdb/index_cache.h"
#include "libdb/upkeep.h"
#include "libutil/file.h"
#include "tests/fuzz/reports.h"

#define SESSION OP_SAMPLES_DIR "/" OP_CURRENT_SESSION "/"
#define NAME "1700000000000-00000000" OP_SEGMENT_SUFFIX
#define MOST_PASSES 3

static void read_as_index(const struct fuzz_input *input)
{
	free(fuzz_put(input, OP_INDEX_CACHE, input->bytes));
	OP_AUTO_FD int dir = open(input->dir, O_PATH | O_CLOEXEC);
	OP_SCOPED(op_index_cache) cache = { 0 };
	op_index_cache_read(&cache, dir);
	op_index_cache_find(&cache, &(struct op_indexed_segment){ .name = NAME });
}

static void tend(const struct fuzz_input *input, struct op_keep keep)
{
	struct op_access access = op_access_for_user(false);
	OP_AUTO(op_session_dir) *dir = NULL;
	FUZZ_CHECK(fuzz_ok(op_session_dir_open(input->dir, &access, &dir)));
	OP_SCOPED(op_upkeep) upkeep = { .dir = dir,
					.keep = keep,
					.now = { .time = OP_DAY, .wall = 1701000000 * OP_SECOND } };
	for (int pass = 0; pass < MOST_PASSES && fuzz_ok(op_upkeep_pass(&upkeep)); pass++)
		if (!upkeep.has_more)
			break;
}

static void run(const struct fuzz_input *input)
{
	free(fuzz_put(input, SESSION NAME, input->bytes));
	if (input->variant < FUZZ_REPORTS) {
		fuzz_report(input);
	} else if (input->variant == FUZZ_REPORTS) {
		tend(input, (struct op_keep){ 0 });
	} else {
		tend(input, (struct op_keep){ OP_MIB, OP_DAY });
		read_as_index(input);
	}
}

const struct fuzz_target fuzz_segment = { "segment", FUZZ_REPORTS + 2, run };
