#include "daemon/process/debug_frame.h"

#include "libutil/file.h"

#define DEBUG_ROOT "/usr/lib/debug"

static bool list_places(const struct op_debug_search *search, struct op_strings *places)
{
	struct op_build_id_text id = op_build_id_text(search->build_id);
	OP_AUTO_FREE char *by_id =
		op_format(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id.hex, *id.hex ? id.hex + 2 : "");
	OP_AUTO_FREE char *mirror = op_format(DEBUG_ROOT "%s", search->path);
	return by_id && mirror && (!*id.hex || op_strings_add(places, by_id)) &&
	       (!*search->link->name || (op_debug_link_places(search->link, search->path, places) &&
					 op_debug_link_places(search->link, mirror, places)));
}

void op_add_debug_frame(struct op_unwind_tables *tables, const struct op_debug_search *search)
{
	OP_SCOPED(op_strings) places = { 0 };
	if (!search->path || !list_places(search, &places))
		return;
	OP_VECTOR_FOR_EACH(place, &places.list) {
		OP_AUTO_FD int fd = search->source->open_path(*place, search->tid);
		OP_SCOPED(op_elf) file = { 0 };
		if (fd < 0 || !op_elf_open(&file, fd) ||
		    (!op_elf_has_section(&file, ".debug_frame") &&
		     !op_elf_has_section(&file, ".zdebug_frame")))
			continue;
		if (search->build_id->size ?
			    op_build_id_equal(search->build_id, &file.build_id) :
			    op_debug_link_matches(search->link, search->build_id, fd)) {
			op_unwind_tables_add(tables, &file);
			return;
		}
	}
}
