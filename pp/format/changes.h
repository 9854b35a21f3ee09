// The text of a comparison of estimates.
#pragma once

#include "pp/format/estimates.h"
#include "pp/profile/report.h"

enum op_change_field {
	OP_FIELD_BEFORE,
	OP_FIELD_AFTER,
	OP_FIELD_CHANGE,
	OP_FIELD_MARGIN,
	OP_FIELD_VERDICT,
	OP_CHANGE_FIELDS,
};

const char *op_change_heading(enum op_change_field field);
struct op_amount_text op_format_change_field(const struct op_report *report, size_t column,
					     const struct op_change *change,
					     enum op_change_field field);
/** What each figure is for. */
const char *op_basis_of(const struct op_changes *changes);
/** The lines that say what was compared, and how the totals changed. */
void op_write_changes(const struct op_report *report, FILE *out);
