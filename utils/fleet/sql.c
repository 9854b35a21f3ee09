#include "utils/fleet/sql.h"

#include "libutil/text_width.h"

static void add_character(struct op_buffer *sql, char character)
{
	op_buffer_add(sql, "\\", character == '\\' || character == '\'');
	op_buffer_add(sql, &character, 1);
}

static void add_literal(struct op_buffer *sql, const char *name, bool is_for_like)
{
	OP_AUTO_FREE char *printable = op_printable(name);
	sql->failed |= !printable;
	op_buffer_printf(sql, "'");
	for (const char *at = printable; at && *at; at++) {
		if (is_for_like && strchr("%_\\", *at))
			add_character(sql, '\\');
		if (is_for_like && strchr("*?", *at))
			add_character(sql, *at == '*' ? '%' : '_');
		else
			add_character(sql, *at);
	}
	op_buffer_printf(sql, "'");
}

void op_sql_name(struct op_buffer *sql, const char *name)
{
	add_literal(sql, name, false);
}

void op_sql_matches(struct op_buffer *sql, const char *column, const struct op_strings *patterns)
{
	OP_VECTOR_FOR_EACH(pattern, &patterns->list) {
		bool is_wild = strpbrk(*pattern, "*?");
		op_buffer_printf(sql, "%s%s %s ", pattern == patterns->list.items ? "(" : " OR ",
				 column, is_wild ? "LIKE" : "=");
		add_literal(sql, *pattern, is_wild);
	}
	op_buffer_printf(sql, ")");
}

struct op_error *op_sql_check_identifier(const char *what, const char *name)
{
	bool is_plain = *name && !isdigit((unsigned char)*name);
	for (const char *at = name; *at; at++)
		is_plain &= isalnum((unsigned char)*at) || *at == '_';
	return is_plain ?
		       NULL :
		       op_error_advise(op_error_new(EINVAL, "%s cannot be \"%s\"", what, name),
				       "Use letters, digits and underscores, and no digit first.");
}
