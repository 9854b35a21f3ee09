// A preloaded library that makes one call go wrong. SABOTAGE="PROGRAM KIND N LOG" picks the Nth of:
//   allocation  the distinct chains of calls by which PROGRAM's own code allocates; it fails
//   write       the calls that need room on a disk; it fails
//   kill        the calls that change files; the process is killed just before it
// LOG gets the time and the chain of that call. With N = 0, it gets a line for each instead.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <grp.h>
#include <link.h>
#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DEPTH 12
#define CHAINS (1 << 20)
#define REAL(function)                                              \
	({                                                          \
		static __typeof__(function) *real;                  \
		real ? real : (real = dlsym(RTLD_NEXT, #function)); \
	})

// Interposed functions have nowhere else to keep anything.
static struct {
	bool allocations, writes, kills;
	long chosen;
	atomic_long passed;
	char log[4096];
	atomic_bool seen[CHAINS];
} plan;
static __thread __attribute__((tls_model("initial-exec"))) bool is_inside;

static __attribute__((constructor)) void read_plan(void)
{
	char program[64], kind[16], number[16];
	const char *text = getenv("SABOTAGE");
	if (!text ||
	    sscanf(text, "%63s %15s %15s %4095[^\n]", program, kind, number, plan.log) != 4 ||
	    strcmp(program, program_invocation_short_name) != 0)
		return;
	backtrace(&(void *){ NULL }, 1); // The first one loads a library.
	plan.chosen = strtol(number, NULL, 10);
	plan.allocations = strcmp(kind, "allocation") == 0;
	plan.writes = strcmp(kind, "write") == 0;
	plan.kills = strcmp(kind, "kill") == 0;
}

static bool is_chosen(void)
{
	if (++plan.passed != plan.chosen && plan.chosen)
		return false;
	void *chain[DEPTH];
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	int log = open(plan.log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
	dprintf(log, "%lld\n", now.tv_sec * 1000LL + now.tv_nsec / 1000000);
	if (plan.chosen)
		backtrace_symbols_fd(chain, backtrace(chain, DEPTH), log);
	close(log);
	return plan.chosen;
}

// Other libraries end the process or crash when they get no memory, which we cannot mend.
static bool is_for_the_program(void *const *chain, int depth)
{
	for (int i = 0; i < depth; i++) {
		Dl_info info;
		struct link_map *file;
		if (!dladdr1(chain[i], &info, (void **)&file, RTLD_DL_LINKMAP))
			return false;
		if (!strstr(file->l_name, "/libc.so") && !strstr(file->l_name, "/libasan.so") &&
		    !strstr(file->l_name, "/saboteur"))
			return !*file->l_name;
	}
	return false;
}

static bool allocation_fails(void)
{
	if (!plan.allocations || is_inside)
		return false;
	is_inside = true;
	void *chain[DEPTH];
	int depth = backtrace(chain, DEPTH);
	uint64_t hash = 0;
	for (int i = 0; i < depth; i++)
		hash = (hash ^ (uintptr_t)chain[i]) * 0x9e3779b97f4a7c15U;
	bool fails = !atomic_exchange(&plan.seen[(hash >> 32) % CHAINS], true) &&
		     is_for_the_program(chain, depth) && is_chosen();
	is_inside = false;
	if (fails)
		errno = ENOMEM;
	return fails;
}

static bool change_fails(bool needs_room)
{
	if (is_inside || !(plan.kills || (plan.writes && needs_room)))
		return false;
	is_inside = true;
	bool fails = is_chosen();
	is_inside = false;
	if (fails && plan.kills)
		raise(SIGKILL);
	if (fails)
		errno = ENOSPC;
	return fails;
}

static bool write_fails(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) &&
	       change_fails(true);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *malloc(size_t size)
{
	return allocation_fails() ? NULL : REAL(malloc)(size);
}

void *calloc(size_t count, size_t size)
{
	return allocation_fails() ? NULL : REAL(calloc)(count, size);
}

void *realloc(void *old, size_t size)
{
	return allocation_fails() ? NULL : REAL(realloc)(old, size);
}

// glibc leaks the name of the character set if it runs out of memory here.
char *setlocale(int category, const char *locale)
{
	is_inside = true;
	char *name = REAL(setlocale)(category, locale);
	is_inside = false;
	return name;
}

// Its name service crashes.
struct group *getgrnam(const char *name)
{
	is_inside = true;
	struct group *group = REAL(getgrnam)(name);
	is_inside = false;
	return group;
}

// ASan's own versions of these three do not call the ones above.
void *reallocarray(void *old, size_t count, size_t size)
{
	return allocation_fails() ? NULL : REAL(reallocarray)(old, count, size);
}

char *strdup(const char *text)
{
	return allocation_fails() ? NULL : REAL(strdup)(text);
}

char *strndup(const char *text, size_t size)
{
	return allocation_fails() ? NULL : REAL(strndup)(text, size);
}

ssize_t write(int fd, const void *data, size_t size)
{
	return write_fails(fd) ? -1 : REAL(write)(fd, data, size);
}

ssize_t sendfile64(int to, int from, off64_t *offset, size_t size)
{
	return write_fails(to) ? -1 : REAL(sendfile64)(to, from, offset, size);
}

int fsync(int fd)
{
	return write_fails(fd) ? -1 : REAL(fsync)(fd);
}

int fdatasync(int fd)
{
	return write_fails(fd) ? -1 : REAL(fdatasync)(fd);
}

int openat64(int dir, const char *name, int flags, ...)
{
	bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
	va_list arguments;
	va_start(arguments, flags);
	mode_t mode = creates ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	return creates && change_fails(true) ? -1 : REAL(openat64)(dir, name, flags, mode);
}

int open64(const char *name, int flags, ...)
{
	va_list arguments;
	va_start(arguments, flags);
	mode_t mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	return openat64(AT_FDCWD, name, flags, mode);
}

int mkdirat(int dir, const char *name, mode_t mode)
{
	bool is_new = faccessat(dir, name, F_OK, AT_SYMLINK_NOFOLLOW) != 0;
	return is_new && change_fails(true) ? -1 : REAL(mkdirat)(dir, name, mode);
}

int mkdir(const char *name, mode_t mode)
{
	return mkdirat(AT_FDCWD, name, mode);
}

int renameat(int from_dir, const char *from, int to_dir, const char *to)
{
	return change_fails(true) ? -1 : REAL(renameat)(from_dir, from, to_dir, to);
}

int rename(const char *from, const char *to)
{
	return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlinkat(int dir, const char *name, int flags)
{
	return change_fails(false) ? -1 : REAL(unlinkat)(dir, name, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
