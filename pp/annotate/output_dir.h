// Writes each annotated source to a file of its own, at its absolute path under one directory.
#pragma once

#include "libutil/output_tree.h"
#include "pp/annotate/text.h"

/** Nothing is written if that would replace any file but an earlier annotation. */
struct op_error *op_write_sources_under(const struct op_output_tree *tree,
					struct op_annotation_page page,
					const struct op_annotated_files *files);
