#include "pp/format/pprof_code.h"

// A session has offsets, not addresses. So each build's code is laid out at the start of a window
// of its own, from which pprof finds its way back to the instructions.
#define WINDOW (UINT64_C(1) << 36)

void op_pprof_code_release(struct op_pprof_code *code)
{
	op_id_map_release(&code->mappings);
	op_id_map_release(&code->functions);
	op_u32s_release(&code->locations);
	op_pprof_lines_release(&code->lines);
	op_pprof_line_list_release(&code->line_list);
}

// Brackets keep pprof from opening what is no file, or is not laid out as its file is.
static char *path_of(const struct op_build *build, const struct op_image_info *image)
{
	if (image->kind == OP_IMAGE_FILE)
		return strdup(image->path);
	return op_format(*build->name == '[' ? "%s" : "[%s]", build->name);
}

// The pprof that comes with Go disassembles only a program that is where it was linked.
static uint64_t start_of(uint64_t mapping, struct op_code_start code)
{
	return mapping == 1 && code.address && code.address < WINDOW ? code.address :
								       mapping * WINDOW;
}

uint32_t op_pprof_mapping(struct op_pprof_code *code, const struct op_build *build)
{
	const struct op_profile *profile = code->report->profile;
	uint32_t *id = op_id_map_insert(&code->mappings, build - profile->builds.items);
	if (!id || *id)
		return id ? *id : 0;
	const struct op_image_info *image = &profile->images.items[build->image].info;
	OP_AUTO_FREE char *path = path_of(build, image);
	struct op_code_start start =
		code->report->samples.code_starts.items[build - profile->builds.items];
	OpPprof__Mapping mapping = OP_PPROF__MAPPING__INIT;
	mapping.id = *id = code->mappings.count;
	mapping.start = start_of(mapping.id, start);
	mapping.end = mapping.start + WINDOW;
	mapping.file_offset = start.offset;
	mapping.path_text = op_pprof_text(code->stream, path);
	mapping.build_id_text = op_pprof_text(code->stream, op_build_id_text(&image->build_id).hex);
	// Otherwise pprof would name the code afresh, from whatever is at that path by then.
	mapping.has_functions = mapping.has_files = mapping.has_lines = true;
	mapping.has_inlined_frames = code->report->samples.has_inlined_frames;
	OP_PPROF_APPEND(code->stream, mappings, &mapping);
	return path ? *id : 0;
}

// pprof's function has one file, so one whose lines are in two files is two functions.
static uint32_t function_of(struct op_pprof_code *code, const struct op_sample_frame *frame)
{
	const struct op_sample_function *named =
		&code->report->samples.functions.items[frame->function];
	struct op_source_line start = named->whole.start;
	int64_t home = op_pprof_text(code->stream, start.file),
		file = frame->line.file ? op_pprof_text(code->stream, frame->line.file) : home;
	uint32_t *id = op_id_map_insert(&code->functions, op_pack(frame->function, file));
	if (!id || *id)
		return id ? *id : 0;
	OP_AUTO_FREE char *name = op_format("%s%s", named->name, op_mark_of(named));
	OpPprof__Function function = OP_PPROF__FUNCTION__INIT;
	function.id = *id = code->functions.count;
	function.name_text = op_pprof_text(code->stream, name);
	// Where the two are the same, pprof strips what looks like parameters from the name.
	if (name && (strcmp(name, named->whole.symbol ?: "") != 0 || !strpbrk(name, "(<")))
		function.symbol_text = op_pprof_text(code->stream, named->whole.symbol);
	function.file_text = file;
	function.first_line = file == home ? start.line : 0;
	OP_PPROF_APPEND(code->stream, functions, &function);
	return name ? *id : 0;
}

static uint64_t address_of(const struct op_report *report, struct op_frame frame, uint64_t mapping)
{
	const struct op_profile_image *image = &report->profile->images.items[frame.image];
	// Each JIT function counts from its own start, and they share a mapping.
	enum op_image_kind kind = image->info.kind;
	struct op_code_start start = report->samples.code_starts.items[image->build];
	uint64_t offset = frame.offset - frame.is_return - start.offset;
	return kind == OP_IMAGE_JIT_FUNCTION || kind == OP_IMAGE_NAME || offset >= WINDOW ?
		       0 :
		       start_of(mapping, start) + offset;
}

static bool gather_lines(struct op_pprof_code *code, uint32_t node)
{
	const struct op_sample_set *set = &code->report->samples;
	code->lines.count = code->line_list.count = 0;
	for (bool is_inlined = true; is_inlined; node = set->nodes.items[node].parent) {
		const struct op_sample_frame *frame = op_sample_frame_at(set, node);
		OpPprof__Line line = OP_PPROF__LINE__INIT;
		line.function_id = function_of(code, frame);
		line.number = frame->line.line;
		if (!line.function_id || !op_pprof_lines_push(&code->lines, line))
			return false;
		is_inlined = frame->is_inlined;
	}
	OP_VECTOR_FOR_EACH(line, &code->lines)
		if (!op_pprof_line_list_push(&code->line_list, line))
			return false;
	return true;
}

static uint32_t add_location(struct op_pprof_code *code, uint32_t node)
{
	const struct op_sample_set *set = &code->report->samples;
	const struct op_sample_frame *frame = op_sample_frame_at(set, node);
	const struct op_build *build = set->functions.items[frame->function].whole.build;
	OpPprof__Location location = OP_PPROF__LOCATION__INIT;
	if (!gather_lines(code, node) ||
	    (build && !(location.mapping_id = op_pprof_mapping(code, build))))
		return 0;
	location.id = ++code->location_count;
	if (build)
		location.address = address_of(code->report, frame->at, location.mapping_id);
	location.lines = code->line_list.items;
	location.n_lines = code->line_list.count;
	OP_PPROF_APPEND(code->stream, locations, &location);
	return code->location_count;
}

bool op_pprof_stack(struct op_pprof_code *code, uint32_t node, struct op_u64s *ids)
{
	const struct op_sample_set *set = &code->report->samples;
	ids->count = 0;
	if (!op_u32s_extend(&code->locations, set->frames.count))
		return false;
	for (; node != OP_NO_FRAME; node = set->nodes.items[node].parent) {
		uint32_t *id = &code->locations.items[set->nodes.items[node].frame];
		if ((!*id && !(*id = add_location(code, node))) || !op_u64s_push(ids, *id))
			return false;
		while (op_sample_frame_at(set, node)->is_inlined)
			node = set->nodes.items[node].parent;
	}
	return true;
}
