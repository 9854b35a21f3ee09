#include "daemon/jit/home.h"

#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "daemon/source/live_tasks.h"
#include "libutil/clock.h"
#include "libutil/file.h"

#define PROC_FILE_LIMIT (8 * OP_MIB)
#define TMP "/tmp/"
// Start times and mtimes both come from coarse clocks.
#define CLOCK_SLACK (30 * OP_MILLISECOND)

static int open_process(uint32_t pid)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%" PRIu32, pid);
	return open(path, O_PATH | O_CLOEXEC);
}

static void read_proc_file(int process, const char *name, struct op_buffer *out)
{
	op_error_free(op_read_file(process, name, PROC_FILE_LIMIT, out));
}

// Gives how many numbers follow `label` on its line. The first `most` go to `ret`; the last, to
// ret[most - 1] in any case.
static size_t read_numbers(const struct op_buffer *status, const char *label, uint32_t *ret,
			   size_t most)
{
	char *at = strstr(op_buffer_text(status), label);
	size_t count = 0;
	for (at = at ? at + strlen(label) : NULL; at && *at == '\t'; count++)
		ret[OP_MIN(count, most - 1)] = strtoul(at, &at, 10);
	return count;
}

static void read_birth(uint32_t pid, uint64_t *ret)
{
	struct op_thread_state leader;
	if (op_live_read_thread(pid, pid, &leader))
		*ret = leader.start_time + op_now(CLOCK_REALTIME) - op_now(CLOCK_BOOTTIME);
}

static int open_within(int dir, const char *path, uint64_t flags, uint64_t resolve)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC | flags,
				.resolve = resolve | RESOLVE_NO_MAGICLINKS };
	return (int)syscall(SYS_openat2, dir, path, &how, sizeof(how));
}

// Takes the root and the owner of `pid`. Gives how deep its pid namespace is, or 0.
static size_t move_in(struct op_jit_home *home, uint32_t pid, uint32_t *own_pid)
{
	OP_AUTO_FD int process = open_process(pid);
	OP_SCOPED(op_buffer) status = { 0 };
	read_proc_file(process, "status", &status);
	uint32_t uids[3];
	size_t depth = read_numbers(&status, "\nNStgid:", own_pid, 1);
	if (!depth || read_numbers(&status, "\nUid:", uids, OP_COUNT(uids)) < 2)
		return 0;
	memcpy(home->uids, uids, sizeof(home->uids));
	home->root = openat(process, "root", O_PATH | O_CLOEXEC);
	return home->root < 0 ? 0 : depth;
}

// A process that has ended most likely lived where its parent does, or else where we do.
static void guess_home(struct op_jit_home *home, const struct op_jit_process *process)
{
	uint32_t ignored;
	size_t depth = move_in(home, process->parent_pid, &ignored);
	if (!depth)
		depth = move_in(home, getpid(), &ignored);
	if (depth != 1)
		op_close(&home->root);
	home->own_pid = process->pid;
	if (process->uid != OP_UNKNOWN_UID)
		home->uids[0] = process->uid;
}

static void find_parent(struct op_jit_home *home, uint32_t pid)
{
	OP_AUTO_FD int parent = open_process(pid);
	OP_SCOPED(op_buffer) status = { 0 };
	read_proc_file(parent, "status", &status);
	read_numbers(&status, "\nNStgid:", &home->parents_pid, 1);
	read_birth(pid, &home->parent_born_at);
}

struct op_jit_home op_jit_home_of(const struct op_jit_process *process)
{
	struct op_jit_home home = {
		.root = -1,
		.born_at = process->born_at + op_now(CLOCK_REALTIME) - op_now(CLOCK_MONOTONIC),
	};
	read_birth(process->pid, &home.born_at);
	if (!move_in(&home, process->pid, &home.own_pid) &&
	    !move_in(&home, process->tid, &home.own_pid))
		guess_home(&home, process);
	if (process->has_parents_code)
		find_parent(&home, process->parent_pid);
	home.tmp = open_within(home.root, TMP, O_DIRECTORY, RESOLVE_IN_ROOT);
	return home;
}

void op_jit_home_release(struct op_jit_home *home)
{
	op_close(&home->root);
	op_close(&home->tmp);
}

// Anyone can write to /tmp, and so could have us read a secret, or give code false names.
static const char *reason_to_refuse(const struct op_jit_home *home, const struct stat *status)
{
	if (!S_ISREG(status->st_mode))
		return "is not a regular file";
	// A process may have made it before it gave up root's rights.
	bool is_roots = !status->st_uid && status->st_nlink <= 1;
	if (status->st_uid != home->uids[0] && status->st_uid != home->uids[1] && !is_roots)
		return "belongs to another user";
	return NULL;
}

int op_jit_home_find(const struct op_jit_home *home, const char *path, bool is_parents,
		     const char **refusal)
{
	bool is_in_tmp = op_starts_with(path, TMP);
	OP_AUTO_FD int fd = open_within(is_in_tmp ? home->tmp : home->root,
					is_in_tmp ? path + strlen(TMP) : path, O_NOFOLLOW,
					RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS);
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return -1;
	const char *reason = reason_to_refuse(home, &status);
	// Nobody removes these files, so an earlier process with that pid may have left it.
	uint64_t born_at = is_parents ? home->parent_born_at : home->born_at;
	if (op_nanoseconds(status.st_mtim) + CLOCK_SLACK < born_at && !reason)
		return -1;
	*refusal = reason;
	return reason ? -1 : op_take_fd(&fd);
}

static bool mentions(const struct op_buffer *text, const char *word)
{
	return memmem(op_buffer_text(text), text->size, word, strlen(word));
}

bool op_jvm_keeps_frames(uint32_t tid)
{
	OP_AUTO_FD int process = open_process(tid);
	OP_SCOPED(op_buffer) arguments = { 0 };
	OP_SCOPED(op_buffer) environment = { 0 };
	read_proc_file(process, "cmdline", &arguments);
	read_proc_file(process, "environ", &environment);
	const char *end = op_buffer_text(&environment) + environment.size;
	for (const char *at = op_buffer_text(&environment); at < end; at += strlen(at) + 1)
		if (op_starts_with(at, "JAVA_TOOL_OPTIONS=") ||
		    op_starts_with(at, "JDK_JAVA_OPTIONS=") || op_starts_with(at, "_JAVA_OPTIONS="))
			op_buffer_string(&arguments, at);
	return mentions(&arguments, "-XX:+PreserveFramePointer") &&
	       !mentions(&arguments, "-XX:-PreserveFramePointer");
}
