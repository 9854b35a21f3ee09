#include "daemon/run_log.h"

#include <inttypes.h>

#include "libdb/causes.h"
#include "libutil/text_width.h"

void op_log(int fd, const char *format, ...)
{
	OP_AUTO_FREE char *text = OP_FORMAT_ARGUMENTS(format);
	OP_AUTO_FREE char *line = text ? op_printable(text) : NULL;
	// glibc's dprintf() leaks its buffer when there is no file.
	if (line && fd >= 0)
		dprintf(fd, "%s %s\n", op_date_of(op_now(CLOCK_REALTIME)).text, line);
}

void op_log_totals(int fd, const struct op_totals *totals)
{
	if (fd < 0)
		return;
	dprintf(fd, "Nr. samples recorded: %" PRIu64 "\nNr. whole stacks: %" PRIu64 "\n",
		totals->samples, totals->whole_stacks);
	dprintf(fd, "Nr. samples lost: %" PRIu64 "\n", op_lost_samples(totals->tallies));
	dprintf(fd, "Nr. idle samples: %" PRIu64 "\n", totals->tallies[OP_SKIPPED_IDLE]);
	dprintf(fd, "Nr. samples filtered out: %" PRIu64 "\n",
		totals->tallies[OP_SKIPPED_FILTERED]);
	dprintf(fd, "Nr. task records lost: %" PRIu64 "\n", totals->tallies[OP_TASK_RECORDS_LOST]);
	dprintf(fd, "Nr. throttles: %" PRIu64 "\n", totals->tallies[OP_THROTTLES]);
}
