#include "daemon/source/boot_log.h"

#include <fcntl.h>

#include "kernel/stream.h"
#include "libutil/clock.h"
#include "libutil/text.h"

#define KERNEL_PRIORITIES 8 // Programs' lines have a facility, and so a higher number.
#define RECORD_LIMIT 8192

static void keep_if_slow(struct op_boot_log *log, struct op_initcall call)
{
	size_t at = OP_MIN(log->initcall_count, OP_KEPT_INITCALLS);
	for (; at && log->slowest[at - 1].duration < call.duration; at--)
		if (at < OP_KEPT_INITCALLS)
			log->slowest[at] = log->slowest[at - 1];
	if (at < OP_KEPT_INITCALLS)
		log->slowest[at] = call;
	log->initcall_count++;
	log->initcall_time += call.duration;
}

// NAME+0x0/0x4e returned 0 after 12 usecs
static void take_initcall(struct op_boot_log *log, const char *text)
{
	const char *after = strstr(text, " after ");
	if (!after || !strstr(text, " returned "))
		return;
	struct op_initcall call = { .duration = strtoull(after + strlen(" after "), NULL, 10) *
						OP_MICROSECOND };
	snprintf(call.name, sizeof(call.name), "%.*s", (int)strcspn(text, "+ "), text);
	keep_if_slow(log, call);
}

// PRIORITY,NUMBER,MICROSECONDS,FLAGS;TEXT
void op_boot_log_take(struct op_boot_log_reader *reader, const char *record)
{
	enum {
		PRIORITY,
		NUMBER,
		TIME,
		FIELDS
	};
	uint64_t fields[FIELDS];
	for (size_t i = 0; i < FIELDS; i++) {
		char *end;
		fields[i] = strtoull(record, &end, 10);
		record = end + (*end == ',');
	}
	const char *text = strchr(record, ';');
	if (!reader->records++)
		reader->log.lacks_start = fields[NUMBER];
	if (!text++ || fields[PRIORITY] >= KERNEL_PRIORITIES || reader->is_done)
		return;
	// The log has a clock of its own, so only its differences are of use.
	uint64_t time = fields[TIME] * OP_MICROSECOND;
	if (op_starts_with(text, "oprofile: " OPROFILE_BOOT_MESSAGE)) {
		reader->is_done = true;
		if (reader->initramfs_start && time > reader->initramfs_start)
			reader->log.initramfs_time = time - reader->initramfs_start;
	} else if (op_starts_with(text, "Run ") && strstr(text, " as init process")) {
		reader->initramfs_start = time;
	} else if (op_starts_with(text, "initcall ") && !reader->initramfs_start) {
		take_initcall(&reader->log, text + strlen("initcall "));
	}
}

struct op_boot_log op_live_boot_log(void)
{
	struct op_boot_log_reader reader = { 0 };
	OP_AUTO_FD int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char record[RECORD_LIMIT];
	for (ssize_t size;
	     fd >= 0 && !reader.is_done && (size = read(fd, record, sizeof(record) - 1)) > 0;) {
		record[size] = 0;
		op_boot_log_take(&reader, record);
	}
	// Without the driver's own line, any initcalls that were found are of later modules.
	return reader.is_done ? reader.log : (struct op_boot_log){ .lacks_start = true };
}
