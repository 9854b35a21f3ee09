#include "pp/format/destination.h"

#include "libutil/buffer_stream.h"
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

static struct op_error *write_to_file(const struct op_writer_ops *writer,
				      const struct op_report *report, const char *path)
{
	OP_SCOPED(op_draft) draft = { 0 };
	int fd = -1;
	OP_TRY(op_error_advise(op_draft_open(&draft, path, 0666, &fd),
			       "Give --output-file a file in a directory that you can write to."));
	FILE *out = fdopen(fd, "w");
	if (!out) {
		close(fd);
		return &op_out_of_memory;
	}
	struct op_error *err = writer->write(report, out);
	bool is_whole = !ferror(out);
	is_whole &= fclose(out) == 0;
	return err ? err :
		     op_error_advise(op_draft_finish(&draft, is_whole),
				     "Make room there, or give --output-file another place.");
}

struct op_error *op_write_report(const struct op_writer_ops *writer, const struct op_report *report,
				 const char *path, FILE *out)
{
	return path ? write_to_file(writer, report, path) : writer->write(report, out);
}
