#include "libutil/output_tree.h"

#include "libutil/file.h"

#define ADVICE "Choose another output directory, or make room in it."

struct op_error *op_output_tree_open(struct op_output_tree *tree, const char *path)
{
	*tree = (struct op_output_tree){ .path = path, .fd = -1 };
	if (!*path)
		return op_error_advise(op_error_new(EINVAL, "the output directory is empty text"),
				       "Give a path.");
	OP_TRY(op_error_advise(op_make_directories(path, 0777), ADVICE));
	struct stat ours, root;
	tree->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (tree->fd < 0 || fstat(tree->fd, &ours) || stat("/", &root))
		return op_error_advise(op_error_errno("cannot write to the directory %s", path),
				       ADVICE);
	if (ours.st_dev == root.st_dev && ours.st_ino == root.st_ino)
		return op_error_advise(
			op_error_new(EINVAL,
				     "output to / would overwrite the very files it is from"),
			"Choose another output directory.");
	return NULL;
}

void op_output_tree_release(struct op_output_tree *tree)
{
	op_close(&tree->fd);
}

char *op_confined_path(const char *path)
{
	char *out = calloc(strlen(path) + 2, 1);
	for (size_t length; out && *path; path += length + !!path[length]) {
		length = strcspn(path, "/");
		if (length == 2 && op_starts_with(path, "..") && *out)
			*strrchr(out, '/') = 0;
		else if (length > 2 || strspn(path, ".") < length)
			sprintf(strchr(out, 0), "/%.*s", (int)length, path);
	}
	return out;
}

// Cuts the confined `path` up. Unless `makes`, a missing directory leaves *ret as it is.
static struct op_error *descend(const struct op_output_tree *tree, char *path, bool makes, int *ret)
{
	OP_AUTO_FD int dir = fcntl(tree->fd, F_DUPFD_CLOEXEC, 0);
	for (const char *name; dir >= 0 && (name = strsep(&path, "/"));) {
		if (!*name)
			continue;
		OP_AUTO_FD int outer = op_take_fd(&dir);
		if (!makes || mkdirat(outer, name, tree->is_private ? 0700 : 0777) == 0 ||
		    errno == EEXIST)
			dir = openat(outer, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		if (dir < 0 && errno == ENOENT && !makes)
			return NULL;
		if (dir < 0 && errno == ENOTDIR)
			return op_error_advise(op_error_new(ENOTDIR,
							    "%s, under %s, is a link or a file",
							    name, tree->path),
					       "Remove it, or choose another output directory.");
	}
	if (dir < 0)
		return op_error_advise(op_error_errno("cannot make a directory in %s", tree->path),
				       ADVICE);
	*ret = op_take_fd(&dir);
	return NULL;
}

struct op_error *op_output_tree_directory(const struct op_output_tree *tree, const char *path,
					  int *ret)
{
	OP_AUTO_FREE char *confined = op_confined_path(path);
	OP_TRY_ALLOC(confined);
	return descend(tree, confined, true, ret);
}

static struct op_error *open_parent(const struct op_output_tree *tree, const char *confined,
				    bool makes, int *ret)
{
	OP_AUTO_FREE char *parents =
		confined ? strndup(confined, op_base_name(confined) - confined) : NULL;
	OP_TRY_ALLOC(parents);
	return descend(tree, parents, makes, ret);
}

struct op_error *op_output_tree_create(const struct op_output_tree *tree, const char *path,
				       mode_t mode, int *ret)
{
	OP_AUTO_FREE char *confined = op_confined_path(path);
	OP_AUTO_FD int dir = -1;
	OP_TRY(open_parent(tree, confined, true, &dir));
	// What is there may be a link, hard or symbolic, to a file outside.
	unlinkat(dir, op_base_name(confined), 0);
	*ret = openat(dir, op_base_name(confined), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	return *ret >= 0 ?
		       NULL :
		       op_error_advise(op_error_errno("cannot write %s%s", tree->path, confined),
				       ADVICE);
}

struct op_error *op_output_tree_check(const struct op_output_tree *tree, const char *path)
{
	OP_AUTO_FREE char *confined = op_confined_path(path);
	OP_AUTO_FD int dir = -1;
	return open_parent(tree, confined, false, &dir);
}

struct op_error *op_output_tree_move(const struct op_output_tree *from,
				     const struct op_output_tree *to, const char *path)
{
	OP_AUTO_FREE char *confined = op_confined_path(path);
	OP_AUTO_FD int old_dir = -1;
	OP_AUTO_FD int new_dir = -1;
	OP_TRY(open_parent(from, confined, false, &old_dir));
	OP_TRY(open_parent(to, confined, true, &new_dir));
	if (renameat(old_dir, op_base_name(confined), new_dir, op_base_name(confined)) == 0)
		return NULL;
	return op_error_advise(op_error_errno("cannot write %s%s", to->path, confined), ADVICE);
}

struct op_error *op_output_tree_remove(const struct op_output_tree *tree, const char *path)
{
	OP_AUTO_FREE char *confined = op_confined_path(path);
	OP_TRY_ALLOC(confined);
	for (int flags = 0; *confined; flags = AT_REMOVEDIR, *strrchr(confined, '/') = 0) {
		OP_AUTO_FD int dir = -1;
		OP_TRY(open_parent(tree, confined, false, &dir));
		if (dir >= 0 && unlinkat(dir, op_base_name(confined), flags) == 0)
			continue;
		if (dir < 0 || flags || errno == ENOENT)
			break;
		return op_error_advise(op_error_errno("cannot remove %s%s", tree->path, confined),
				       ADVICE);
	}
	return NULL;
}
