// Where a report goes: to the file at `path`, or if that is NULL, to `out`.
#pragma once

#include "pp/format/writer.h"

/** Refuse what is sure to fail, before the work is done. */
struct op_error *op_check_destination(const struct op_writer_ops *writer, const char *path,
				      FILE *out);
/** A failure leaves an existing file as it was. */
struct op_error *op_write_report(const struct op_writer_ops *writer, const struct op_report *report,
				 const char *path, FILE *out);
