#include "daemon/source/tracepoint.h"

#include <linux/mount.h>
#include <sys/syscall.h>

#include "libutil/file.h"

#define USUAL_MOUNT "/sys/kernel/tracing"

// It is attached to no directory, and goes with its descriptor.
static int mount_privately(void)
{
	OP_AUTO_FD int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

static bool number_after(const char *text, const char *key, uint64_t *ret)
{
	const char *at = strstr(text, key);
	if (at)
		*ret = strtoull(at + strlen(key), NULL, 10);
	return at;
}

static bool read_format(int root, const char *name, const char *field, struct op_tracepoint *ret)
{
	char path[128], key[64];
	snprintf(path, sizeof(path), "events/%s/format", name);
	snprintf(key, sizeof(key), " %s;\toffset:", field);
	OP_SCOPED(op_buffer) format = { 0 };
	OP_AUTO(op_error) *err = op_read_file(root, path, OP_MIB, &format);
	uint64_t offset;
	if (err || !number_after(op_buffer_text(&format), "\nID:", &ret->id) ||
	    !number_after(op_buffer_text(&format), key, &offset))
		return false;
	ret->field_offset = offset;
	return true;
}

bool op_find_tracepoint(const char *name, const char *field, struct op_tracepoint *ret)
{
	OP_AUTO_FD int usual = open(USUAL_MOUNT, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (read_format(usual, name, field, ret))
		return true;
	OP_AUTO_FD int own = mount_privately();
	return read_format(own, name, field, ret);
}
