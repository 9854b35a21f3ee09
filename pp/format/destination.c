#include "pp/format/destination.h"

#include "libutil/file.h"

static bool is_terminal(const char *path)
{
	struct stat status;
	if (stat(path, &status) || !S_ISCHR(status.st_mode))
		return false;
	OP_AUTO_FD int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	return fd >= 0 && isatty(fd);
}

struct op_error *op_check_destination(const struct op_writer_ops *writer, const char *path,
				      FILE *out)
{
	if (writer->is_binary && (path ? is_terminal(path) : isatty(fileno(out))))
		return op_error_advise(op_error_new(EINVAL,
						    "%s is binary, and would garble the terminal",
						    writer->title),
				       "Give a file, as in -o profile.%s, or a pipe.",
				       writer->extensions[0] ?: writer->name);
	return NULL;
}

struct op_error *op_write_report(const struct op_writer_ops *writer, const struct op_report *report,
				 const char *path, FILE *out)
{
	if (!path)
		return writer->write(report, out);
	OP_AUTO_FREE char *text = NULL;
	size_t size;
	FILE *memory = open_memstream(&text, &size);
	OP_TRY_ALLOC(memory);
	struct op_error *err = writer->write(report, memory);
	bool failed = ferror(memory);
	failed |= fclose(memory) != 0;
	if (err || failed)
		return err ?: &op_out_of_memory;
	return op_error_advise(op_replace_file(path, text, size, 0666),
			       "Give --output-file a file in a directory that you can write to.");
}
