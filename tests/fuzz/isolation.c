// An input names files and processes. By the linker's --wrap, it finds none of this machine's, so
// that it does the same everywhere and opens no device.
#include "daemon/source/live_bpf.h"
#include "daemon/source/live_modules.h"
#include "daemon/source/live_tasks.h"
#include "libutil/file.h"
#include "tests/fuzz/fuzz.h"

__typeof__(op_open_regular) __real_op_open_regular, __wrap_op_open_regular;
__typeof__(op_live_describe_process) __wrap_op_live_describe_process, __wrap_op_live_describe_owner;
__typeof__(op_live_bpf) __wrap_op_live_bpf;
__typeof__(op_live_modules) __wrap_op_live_modules;

int __wrap_op_open_regular(int dir, const char *path)
{
	if ((dir != AT_FDCWD || strstr(path, "/" FUZZ_DIR_PREFIX)) && !strstr(path, ".."))
		return __real_op_open_regular(dir, path);
	errno = ENOENT;
	return -1;
}

struct op_error *__wrap_op_live_describe_process(uint32_t pid OP_UNUSED,
						 struct op_sink *sink OP_UNUSED)
{
	return NULL;
}

struct op_error *__wrap_op_live_describe_owner(uint32_t pid OP_UNUSED,
					       struct op_sink *sink OP_UNUSED)
{
	return NULL;
}

struct op_error *__wrap_op_live_bpf(struct op_bpf_functions *functions OP_UNUSED,
				    uint64_t time OP_UNUSED)
{
	return NULL;
}

struct op_error *__wrap_op_live_modules(struct op_modules *modules OP_UNUSED,
					const struct op_modules *unchanged OP_UNUSED)
{
	return NULL;
}
