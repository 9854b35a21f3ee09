#include "libutil/child.h"

#include <spawn.h>
#include <sys/wait.h>

#include "libutil/file.h"

static int spawn_with_stderr(char *const *argv, int stderr_fd, pid_t *ret)
{
	posix_spawn_file_actions_t actions;
	int code = posix_spawn_file_actions_init(&actions);
	if (code)
		return code;
	code = posix_spawn_file_actions_adddup2(&actions, stderr_fd, STDERR_FILENO);
	code = code ? code : posix_spawnp(ret, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return code;
}

struct op_error *op_run_child(char *const *argv, struct op_buffer *its_stderr)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return op_error_errno("cannot run %s", argv[0]);
	OP_AUTO_FD int ours = ends[0];
	OP_AUTO_FD int theirs = ends[1];
	pid_t child = 0;
	errno = spawn_with_stderr(argv, theirs, &child);
	if (errno)
		return op_error_errno("cannot run %s", argv[0]);
	op_close(&theirs);
	op_error_free(op_read_all(ours, argv[0], OP_MIB, its_stderr));
	waitpid(child, NULL, 0);
	return NULL;
}
