#include "pp/archive/output.h"

#include <sys/file.h>
#include <sys/sendfile.h>

#include "libdb/access.h"
#include "libdb/model.h"
#include "libutil/file.h"
#include "libutil/progress.h"

#define STAGE ".oparchive-new"
// The paths of all the files, each ended by a NUL, so that the next archive can remove them.
#define MANIFEST OP_DEFAULT_SESSION_DIR "/archived-files"
#define MANIFEST_LIMIT (256 * OP_MIB)
#define COPY_STEP (8 * OP_MIB)
#define ADVICE "Choose another output directory, or make room in it."

struct op_archive op_archive_for(const struct op_notices *notices)
{
	return (struct op_archive){ .notices = notices, .tree.fd = -1, .stage.fd = -1 };
}

void op_archive_release(struct op_archive *archive)
{
	if (archive->stage.fd >= 0)
		op_error_free(op_remove_tree(archive->tree.fd, STAGE));
	op_output_tree_release(&archive->stage);
	op_output_tree_release(&archive->tree);
	op_strings_release(&archive->paths);
	op_strings_release(&archive->sources);
	op_u32s_release(&archive->are_private);
	op_name_map_release(&archive->path_ids);
}

static bool holds(const struct op_archive *archive, const char *path)
{
	return faccessat(archive->tree.fd, path + 1, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

// As in the root of a container, or of another machine.
static bool has_been_recorded_in(const struct op_archive *archive)
{
	return holds(archive, OP_DEFAULT_SESSION_DIR "/writer.lock") ||
	       holds(archive, OP_DEFAULT_SESSION_DIR "/lock") ||
	       holds(archive, OP_DEFAULT_SESSION_DIR "/complete_dump");
}

struct op_error *op_archive_open(struct op_archive *archive, const char *dir)
{
	OP_TRY(op_output_tree_open(&archive->tree, dir));
	if (flock(archive->tree.fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return op_error_advise(
			op_error_new(EBUSY, "another oparchive is writing to %s", dir),
			"Wait for it, or choose another output directory.");
	OP_TRY(op_output_tree_check(&archive->tree, MANIFEST));
	if (has_been_recorded_in(archive))
		return op_error_advise(op_error_new(EEXIST,
						    "%s" OP_DEFAULT_SESSION_DIR
						    " is a recorder's session directory, and an "
						    "archive would replace its samples",
						    dir),
				       "Choose another output directory.");
	OP_TRY(op_error_advise(op_remove_tree(archive->tree.fd, STAGE), ADVICE));
	struct op_output_tree closed = archive->tree;
	closed.is_private = true;
	archive->stage.path = dir;
	return op_output_tree_directory(&closed, STAGE, &archive->stage.fd);
}

static bool is_taken(const struct op_archive *archive, const char *confined)
{
	return op_name_map_find(&archive->path_ids, confined) || strcmp(confined, MANIFEST) == 0;
}

bool op_archive_has(const struct op_archive *archive, const char *path)
{
	OP_AUTO_FREE char *confined = op_confined_path(path);
	return !confined || is_taken(archive, confined);
}

static bool is_open_to_all(const char *path)
{
	OP_AUTO_FD int fd = open(path, O_PATH | O_CLOEXEC);
	return fd >= 0 && op_reader_may_open(&(struct op_reader){ .uid = OP_NO_ID }, path, fd);
}

struct op_error *op_archive_create(struct op_archive *archive, const char *path,
				   struct op_archived_file file, int *ret)
{
	OP_AUTO_FREE char *confined = op_confined_path(path);
	OP_TRY_ALLOC(confined);
	if (is_taken(archive, confined))
		return NULL;
	bool is_private = file.is_private || !is_open_to_all(file.source);
	bool only_lists = archive->stage.fd < 0;
	const char *kept = op_strings_keep(&archive->paths, confined);
	OP_TRY_ALLOC(kept && op_name_map_insert(&archive->path_ids, kept) &&
		     op_u32s_push(&archive->are_private, is_private) &&
		     op_strings_add(&archive->sources,
				    only_lists && file.original ? file.original : file.source));
	if (only_lists)
		return NULL;
	OP_TRY(op_output_tree_check(&archive->tree, confined));
	mode_t mode = (file.is_program ? 0777 : 0666) & (is_private ? 0700 : 0777);
	return op_output_tree_create(&archive->stage, confined, mode, ret);
}

// A filesystem on the network may tell of a full disk only as the file is closed.
static struct op_error *finish(const struct op_archive *archive, const char *path, bool is_written,
			       int *fd)
{
	if (is_written && close(op_take_fd(fd)) == 0)
		return NULL;
	return op_error_advise(op_error_errno("cannot write %s%s", archive->tree.path, path),
			       ADVICE);
}

static bool set_mtime(int fd, uint64_t mtime)
{
	struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
				    { (time_t)(mtime / OP_SECOND), (long)(mtime % OP_SECOND) } };
	return !mtime || futimens(fd, times) == 0;
}

struct op_error *op_archive_write(struct op_archive *archive, const char *path,
				  struct op_archived_file file, const struct op_buffer *contents)
{
	OP_AUTO_FD int to = -1;
	OP_TRY(op_archive_create(archive, path, file, &to));
	if (to < 0)
		return NULL;
	return finish(archive, path,
		      op_write_all(to, contents->data, contents->size) && set_mtime(to, file.mtime),
		      &to);
}

struct op_error *op_archive_copy(struct op_archive *archive, const char *path,
				 struct op_archived_file file, int from)
{
	OP_AUTO_FD int to = -1;
	struct stat status;
	OP_TRY(op_archive_create(archive, path, file, &to));
	if (to < 0)
		return NULL;
	if (fstat(from, &status))
		return op_error_errno("cannot read %s", file.source);
	ssize_t sent = 1;
	OP_ACTIVITY(copying, archive->notices, .what = "Copying", .subject = file.source,
		    .counts_bytes = true);
	for (off_t at = 0; sent > 0 && at < status.st_size;) {
		op_activity_reach(&copying, at, status.st_size);
		sent = sendfile(to, from, &at, OP_MIN((size_t)(status.st_size - at), COPY_STEP));
	}
	struct op_file_id id = op_file_id_of(&status);
	if (file.is_program && !op_file_is_unchanged(from, &id))
		return op_error_advise(
			op_error_new(ESTALE, "%s changed while it was copied", file.source),
			"Try again.");
	return finish(archive, path, sent >= 0 && set_mtime(to, file.mtime ? file.mtime : id.mtime),
		      &to);
}

struct op_error *op_archive_copy_if_there(struct op_archive *archive, const char *path,
					  const char *source)
{
	// A session may come from anyone, and a link in it could bring any file into the archive.
	OP_AUTO_FD int fd = open(source, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	struct stat status;
	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		return op_archive_copy(archive, path, (struct op_archived_file){ .source = source },
				       fd);
	if (fd >= 0 || errno != ENOENT)
		op_notify(archive->notices, "warning: %s is left out: %s.", source,
			  fd >= 0 || errno == ELOOP ? "it is no regular file" : strerror(errno));
	return NULL;
}

static struct op_error *remove_listed(const struct op_archive *archive)
{
	OP_SCOPED(op_buffer) manifest = { 0 };
	if (holds(archive, MANIFEST))
		OP_TRY(op_error_advise(
			op_read_file(archive->tree.fd, &MANIFEST[1], MANIFEST_LIMIT, &manifest),
			"Choose another output directory."));
	for (struct op_cursor in = op_buffer_cursor(&manifest); op_cursor_left(&in);) {
		const char *path = op_cursor_string(&in);
		if (in.overrun)
			break;
		op_notify_error(archive->notices, op_output_tree_remove(&archive->tree, path));
	}
	return NULL;
}

// The original's archives have no manifest. Their binaries stay, and reports check those.
static struct op_error *remove_earlier(const struct op_archive *archive)
{
	if (!holds(archive, MANIFEST) && !holds(archive, OP_ARCHIVED_SAMPLES))
		return NULL;
	OP_TRY(remove_listed(archive));
	OP_AUTO_FD int dir = -1;
	OP_TRY(op_output_tree_directory(&archive->tree, OP_DEFAULT_SESSION_DIR, &dir));
	OP_TRY(op_error_advise(op_remove_tree(dir, OP_SAMPLES_DIR), ADVICE));
	OP_TRY(op_error_advise(op_remove_tree(dir, OP_IMAGES_DIR), ADVICE));
	return op_output_tree_remove(&archive->tree, OP_KALLSYMS_IMAGE);
}

static struct op_error *write_manifest(const struct op_archive *archive, bool is_private)
{
	OP_SCOPED(op_buffer) text = { 0 };
	OP_VECTOR_FOR_EACH(path, &archive->paths.list)
		op_buffer_string(&text, *path);
	OP_TRY_ALLOC(!text.failed);
	OP_AUTO_FD int fd = -1;
	OP_TRY(op_output_tree_create(&archive->stage, MANIFEST, is_private ? 0600 : 0666, &fd));
	return finish(archive, MANIFEST, op_write_all(fd, text.data, text.size), &fd);
}

struct op_error *op_archive_commit(struct op_archive *archive)
{
	OP_ACTIVITY(finishing, archive->notices, .what = "Finishing the archive");
	size_t count = archive->paths.list.count, private_count = 0;
	const char *example = NULL;
	for (size_t i = count; i--;) {
		private_count += archive->are_private.items[i];
		example = archive->are_private.items[i] ? archive->sources.list.items[i] : example;
	}
	OP_TRY(write_manifest(archive, private_count));
	OP_TRY(remove_earlier(archive));
	OP_TRY(op_output_tree_move(&archive->stage, &archive->tree, MANIFEST));
	// Private files go last, so that a directory is closed if it holds only such files.
	struct op_output_tree tree = archive->tree;
	for (uint32_t pass = 0; pass < 2; pass++) {
		tree.is_private = pass;
		for (size_t i = count; i--;)
			if (archive->are_private.items[i] == pass)
				OP_TRY(op_output_tree_move(&archive->stage, &tree,
							   archive->paths.list.items[i]));
	}
	if (private_count)
		op_notify(archive->notices,
			  "note: %zu of the %zu files were not open to all, such as %s, so their "
			  "copies are yours alone. To share them: chmod -R a+rX %s",
			  private_count, count, example, archive->tree.path);
	return NULL;
}

const char *op_archived_name(const struct op_session *session)
{
	return *session->name == '.' ? op_base_name(session->path) : session->name;
}

char *op_archived_path(const struct op_session *session, const char *source)
{
	return op_format(OP_ARCHIVED_SAMPLES "/%s%s", op_archived_name(session),
			 source + strlen(session->path));
}
