// Output formats. A writer only formats a finished report.
#pragma once

#include "pp/features.h"
#include "pp/profile/report.h"

// What a format of stacks has no place for.
#define OP_OTHER_REPORTS (OP_USES(HEALTH) | OP_USES(WALL) | OP_USES(TIMELINE) | OP_USES(BOOT))

struct op_writer_ops {
	const char *name;		  // Also the extension of a file that asks for it.
	const char *extensions[2];	  // Any others, without the first dot.
	const char *title;		  // In messages.
	bool is_binary;			  // It is kept from a terminal.
	enum op_view only_view;		  // 0 if it writes whichever view the options ask for.
	unsigned int refuses;		  // OP_USES() of each feature that it has no place for.
	struct op_sample_request samples; // If its view collects them.
	/** The caller looks at `out` for errors in writing. */
	struct op_error *(*write)(const struct op_report *report, FILE *out);
};

extern const struct op_writer_ops op_text_writer, op_xml_writer, op_folded_writer;
extern const struct op_writer_ops op_json_writer, op_jsonl_writer, op_pprof_writer;
extern const struct op_writer_ops op_svg_writer, op_html_writer;

/** By `name`; if that is NULL, by the extension of `path`, which may be NULL too. */
struct op_error *op_writer_choose(const char *name, const char *path,
				  const struct op_writer_ops **ret);
