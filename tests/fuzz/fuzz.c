#include "tests/fuzz/fuzz.h"

#include <libgen.h>
#include <sys/mman.h>

#include "libutil/file.h"

static void ignore(void *context OP_UNUSED, const char *line OP_UNUSED)
{
}

const struct op_notices fuzz_notices = { .say = ignore };

const struct fuzz_target *fuzz_target_named(const char *name)
{
	static const struct fuzz_target *const targets[] = {
		&fuzz_daemonrc, &fuzz_driver, &fuzz_folded,   &fuzz_go,
		&fuzz_jit,	&fuzz_names,  &fuzz_original, &fuzz_perf_data,
		&fuzz_segment,	&fuzz_specs,  &fuzz_unwind,
	};
	for (size_t i = 0; i < OP_COUNT(targets); i++)
		if (name && strcmp(name, targets[i]->name) == 0)
			return targets[i];
	fprintf(stderr, "The targets are:");
	for (size_t i = 0; i < OP_COUNT(targets); i++)
		fprintf(stderr, " %s", targets[i]->name);
	fprintf(stderr, "\n");
	exit(1);
}

#define MOST_REMOVALS 100

void fuzz_run(const struct fuzz_target *target, struct op_cursor bytes, unsigned int variant)
{
	const char *parent = getenv("TMPDIR");
	OP_AUTO_FREE char *dir =
		op_format("%s/" FUZZ_DIR_PREFIX "XXXXXX", parent ? parent : "/tmp");
	FUZZ_CHECK(dir && mkdtemp(dir));
	target->run(&(struct fuzz_input){ bytes, variant, dir });
	// A recorder that has failed does not wait for the threads that copy into its session.
	for (int tries = 0; rmdir(dir) && !fuzz_ok(op_remove_tree(AT_FDCWD, dir)); tries++)
		FUZZ_CHECK(tries < MOST_REMOVALS);
}

void fuzz_fail(const char *file, int line, const char *what)
{
	fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, what);
	abort();
}

bool fuzz_ok(struct op_error *err)
{
	bool is_ok = !err;
	FUZZ_CHECK(is_ok || *err->cause);
	op_error_free(err);
	return is_ok;
}

char *fuzz_text(struct op_cursor bytes)
{
	char *text = strndup(bytes.size ? (const char *)bytes.data : "", bytes.size);
	FUZZ_CHECK(text);
	return text;
}

char *fuzz_put(const struct fuzz_input *input, const char *name, struct op_cursor bytes)
{
	OP_AUTO_FREE char *path = op_format("%s/%s", input->dir, name);
	OP_AUTO_FREE char *parent = path ? strdup(path) : NULL;
	FUZZ_CHECK(parent);
	if (strstr(name, "..") || !fuzz_ok(op_make_directories(dirname(parent), 0700)))
		return NULL;
	OP_AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return fd >= 0 && op_write_all(fd, bytes.data, bytes.size) ? OP_TAKE(path) : NULL;
}

int fuzz_file(struct op_cursor bytes)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	FUZZ_CHECK(fd >= 0 && op_write_all(fd, bytes.data, bytes.size) &&
		   lseek(fd, 0, SEEK_SET) == 0);
	return fd;
}
