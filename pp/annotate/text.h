// Annotations as the original OProfile lays them out. This only formats.
#pragma once

#include "pp/annotate/by_source.h"
#include "pp/annotate/listing.h"

struct op_annotation_page {
	const struct op_annotation *annotation;
	const char *command_line;
	bool is_assembly;
	double threshold;
	FILE *out;
};

/** The comment that says what was asked for and what was counted. */
void op_write_run_block(const struct op_annotation_page *page);
/** As one of several on a page. */
void op_write_source(const struct op_annotation_page *page, const struct op_annotated_file *file);
/** As a whole page, on which each line keeps its number. */
void op_write_source_alone(const struct op_annotation_page *page,
			   const struct op_annotated_file *file);
void op_write_routine(const struct op_annotation_page *page, const struct op_routine *routine,
		      const struct op_code_listing *listing);

/** Whether a file that starts thus could be from op_write_source_alone(). */
bool op_starts_as_annotation(const char *text);
