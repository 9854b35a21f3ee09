#include "pp/annotate/output_dir.h"

#include "libutil/file.h"

static struct op_error *check_place(const struct op_output_tree *tree, const char *path)
{
	OP_AUTO_FREE char *confined = op_confined_path(path);
	OP_AUTO_FREE char *target = confined ? op_format("%s%s", tree->path, confined) : NULL;
	OP_TRY_ALLOC(target);
	char start[256] = "";
	OP_AUTO_FD int fd = op_open_regular(AT_FDCWD, target);
	if (fd < 0 ? errno == ENOENT || errno == ENOTDIR :
		     read(fd, start, sizeof(start) - 1) >= 0 && op_starts_as_annotation(start))
		return NULL;
	return op_error_advise(
		op_error_new(EEXIST, "%s would be overwritten, and it is no annotation", target),
		"Give --output-dir a directory that holds no sources.");
}

static struct op_error *write_file(const struct op_output_tree *tree,
				   struct op_annotation_page page,
				   const struct op_annotated_file *file)
{
	OP_AUTO_FD int fd = -1;
	OP_TRY(op_output_tree_create(tree, op_source_path(file->source), 0666, &fd));
	page.out = fdopen(fd, "w");
	OP_TRY_ALLOC(page.out);
	op_take_fd(&fd);
	op_write_source_alone(&page, file);
	bool failed = ferror(page.out);
	if (fclose(page.out) == 0 && !failed)
		return NULL;
	return op_error_advise(op_error_errno("cannot write %s under %s",
					      op_source_path(file->source), tree->path),
			       "Choose another output directory, or make room in it.");
}

struct op_error *op_write_sources_under(const struct op_output_tree *tree,
					struct op_annotation_page page,
					const struct op_annotated_files *files)
{
	OP_VECTOR_FOR_EACH(file, files)
		OP_TRY(check_place(tree, op_source_path(file->source)));
	OP_VECTOR_FOR_EACH(file, files)
		OP_TRY(write_file(tree, page, file));
	return NULL;
}
