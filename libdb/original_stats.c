#include "libdb/original_stats.h"

#include <inttypes.h>

#include "libdb/layout.h"
#include "libutil/file.h"

#define NOTABLE_SHARE 10000

struct losses {
	size_t name_at; // In a path, past the directory of the counts.
	uint64_t total;
	struct op_buffer causes;
};

// operf's names start with "lost_", and the driver's hold "_lost_". A lost caller is no sample.
static void add_losses(struct losses *losses, const char *dir, const char *name)
{
	OP_AUTO_FREE char *path = op_format("%s/%s", dir, name);
	OP_SCOPED(op_buffer) text = { 0 };
	uint64_t count;
	if (!path || !strstr(name, "lost_") || strstr(name, "bt_"))
		return;
	OP_AUTO(op_error) *err = op_read_file(AT_FDCWD, path, OP_KIB, &text);
	if (err || !text.size || !op_parse_u64(op_trim((char *)text.data), 10, &count) || !count)
		return;
	op_buffer_printf(&losses->causes, "%s%s %" PRIu64, losses->total ? ", " : "",
			 path + losses->name_at, count);
	losses->total += count;
}

void op_warn_of_original_losses(const char *session, uint64_t recorded,
				const struct op_notices *notices)
{
	OP_AUTO_FREE char *stats = op_format("%s/" OP_STATS_DIR, session);
	OP_SCOPED(op_strings) names = { 0 };
	if (!stats)
		return;
	struct losses losses = { .name_at = strlen(stats) + 1 };
	op_error_free(op_list_directory(AT_FDCWD, stats, &names));
	OP_VECTOR_FOR_EACH(name, &names.list) {
		add_losses(&losses, stats, *name);
		OP_AUTO_FREE char *dir = op_format("%s/%s", stats, *name);
		OP_SCOPED(op_strings) inner = { 0 };
		if (dir)
			op_error_free(op_list_directory(AT_FDCWD, dir, &inner));
		OP_VECTOR_FOR_EACH(each, &inner.list) {
			add_losses(&losses, dir, *each);
			if (strcmp(*name, "throttled") == 0)
				op_notify(
					notices,
					"WARNING: the kernel throttled %s, so its samples are too "
					"few. Record with a larger count.",
					*each);
		}
	}
	if (losses.total > recorded / NOTABLE_SHARE)
		op_notify(notices,
			  "WARNING: %" PRIu64 " samples were lost beside the %" PRIu64
			  " of %s (%s). Record with a larger count or larger buffers.",
			  losses.total, recorded, session, op_buffer_text(&losses.causes));
	op_buffer_release(&losses.causes);
}
