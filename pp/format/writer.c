#include "pp/format/writer.h"

#include <strings.h>

static const struct op_writer_ops *const writers[] = {
	&op_text_writer, &op_xml_writer,  &op_folded_writer, &op_svg_writer,
	&op_html_writer, &op_json_writer, &op_jsonl_writer,  &op_pprof_writer,
};

static bool has_extension(const char *path, const char *extension)
{
	size_t length = strlen(path), needed = extension ? strlen(extension) : length;
	return length > needed && path[length - needed - 1] == '.' &&
	       strcasecmp(path + length - needed, extension) == 0;
}

static bool suits_path(const struct op_writer_ops *writer, const char *path)
{
	for (size_t i = 0; i < OP_COUNT(writer->extensions); i++)
		if (has_extension(path, writer->extensions[i]))
			return true;
	return has_extension(path, writer->name);
}

struct op_error *op_writer_choose(const char *name, const char *path,
				  const struct op_writer_ops **ret)
{
	OP_SCOPED(op_buffer) known = { 0 };
	for (size_t i = 0; i < OP_COUNT(writers); i++) {
		*ret = writers[i];
		if (name ? strcasecmp(writers[i]->name, name) == 0 :
			   path && suits_path(writers[i], path))
			return NULL;
		op_buffer_printf(&known, "%s%s", i ? ", " : "", writers[i]->name);
	}
	*ret = &op_text_writer;
	return name ? op_error_advise(op_error_new(EINVAL, "there is no format \"%s\"", name),
				      "Choose from: %s.", op_buffer_text(&known)) :
		      NULL;
}
