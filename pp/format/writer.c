#include "pp/format/writer.h"

#include <strings.h>

static const struct op_writer_ops *const writers[] = { &op_text_writer, &op_xml_writer,
						       &op_folded_writer };

struct op_error *op_writer_choose(const char *name, const char *path,
				  const struct op_writer_ops **ret)
{
	const char *dot = path ? strrchr(op_base_name(path), '.') : NULL;
	const char *wanted = name ? name : dot ? dot + 1 : "";
	OP_SCOPED(op_buffer) known = { 0 };
	for (size_t i = 0; i < OP_COUNT(writers); i++) {
		*ret = writers[i];
		if (strcasecmp(writers[i]->name, wanted) == 0)
			return NULL;
		op_buffer_printf(&known, "%s%s", i ? ", " : "", writers[i]->name);
	}
	*ret = &op_text_writer;
	return name ? op_error_advise(op_error_new(EINVAL, "there is no format \"%s\"", name),
				      "Choose from: %s.", op_buffer_text(&known)) :
		      NULL;
}
