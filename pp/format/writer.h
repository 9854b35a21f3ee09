// Output formats. A writer only formats a finished report.
#pragma once

#include "pp/profile/report.h"

struct op_writer_ops {
	const char *name;	// Also the extension of a file that asks for it.
	enum op_view only_view; // 0 if it writes whichever view the options ask for.
	void (*write)(const struct op_report *report, FILE *out);
};

extern const struct op_writer_ops op_text_writer, op_xml_writer, op_folded_writer;

/** By `name`; if that is NULL, by the extension of `path`, which may be NULL too. */
struct op_error *op_writer_choose(const char *name, const char *path,
				  const struct op_writer_ops **ret);
