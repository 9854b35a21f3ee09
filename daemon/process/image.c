#include "daemon/process/image.h"

struct op_image *op_image_new(uint64_t serial, const struct op_image_info *info)
{
	struct op_image *image = malloc(sizeof(*image));
	if (!image)
		return NULL;
	*image = (struct op_image){ .references = 1, .serial = serial, .info = *info };
	image->info.path = op_strings_keep(&image->strings, info->path);
	image->info.store_name =
		op_strings_keep(&image->strings, info->store_name ? info->store_name : "");
	if (image->info.path && image->info.store_name)
		return image;
	op_image_unref(image);
	return NULL;
}

struct op_image *op_image_ref(struct op_image *image)
{
	image->references++;
	return image;
}

void op_image_unref(struct op_image *image)
{
	if (!image || --image->references)
		return;
	op_unwind_tables_free(image->tables);
	op_strings_release(&image->strings);
	free(image);
}

bool op_mapping_copy(struct op_mapping *to, const struct op_mapping *from,
		     struct op_strings *strings)
{
	*to = *from;
	to->path = op_strings_keep(strings, from->path);
	to->symbols_name = from->symbols_name ? op_strings_keep(strings, from->symbols_name) : NULL;
	to->symbols = from->symbols ? op_strings_keep(strings, from->symbols) : NULL;
	return to->path && (to->symbols_name || !from->symbols_name) &&
	       (to->symbols || !from->symbols);
}

struct op_binding *op_binding_new(const struct op_mapping *mapping)
{
	struct op_binding *binding = calloc(1, sizeof(*binding));
	if (!binding)
		return NULL;
	binding->references = 1;
	if (op_mapping_copy(&binding->mapping, mapping, &binding->strings))
		return binding;
	op_binding_unref(binding);
	return NULL;
}

struct op_binding *op_binding_ref(struct op_binding *binding)
{
	if (binding)
		binding->references++;
	return binding;
}

void op_binding_unref(struct op_binding *binding)
{
	if (!binding || --binding->references)
		return;
	op_image_unref(binding->image);
	op_strings_release(&binding->strings);
	free(binding);
}
