#include "pp/annotate/by_source.h"

#include <fnmatch.h>

#include "libutil/progress.h"

struct pass {
	struct op_by_source *result;
	struct op_annotation *annotation;
	struct op_sources *sources;
	struct op_u64s build_times; // By source: of the oldest binary that is made from it.
	struct op_scopes scopes;
};

static void pass_release(struct pass *pass)
{
	op_u64s_release(&pass->build_times);
	op_scopes_release(&pass->scopes);
}

void op_file_filter_release(struct op_file_filter *filter)
{
	op_strings_release(&filter->included);
	op_strings_release(&filter->excluded);
}

void op_by_source_release(struct op_by_source *result)
{
	op_annotated_files_release(&result->files);
	op_marked_lines_release(&result->marks);
	op_counter_release(&result->by_line);
	op_counter_release(&result->by_start);
	op_counter_release(&result->by_file);
}

static struct op_error *add_spot(struct pass *pass, const struct op_hot_function *hot,
				 const struct op_spot *spot)
{
	struct op_annotation *annotation = pass->annotation;
	struct op_source_line line;
	OP_TRY(op_locate_address(annotation->resolver, spot->image, spot->address, &line));
	if (!line.file)
		return op_note_flaw(
			&annotation->flaws,
			op_image_symbols_have_lines(hot->symbols) ?
				OP_FLAW_NO_LINE :
				op_flaw_without_debug_data(annotation, hot, OP_FLAW_NO_DEBUG_DATA),
			hot->function->build->path, op_samples_in(annotation, spot->counts));
	struct op_source *source;
	OP_TRY(op_sources_find(pass->sources, line.file, &source));
	OP_TRY_ALLOC(op_counter_add_all(&pass->result->by_file, source->id, spot->counts, NULL) &&
		     op_counter_add_all(&pass->result->by_line, op_pack(source->id, line.line),
					spot->counts, NULL) &&
		     op_u64s_extend(&pass->build_times, source->id + 1));
	uint64_t *oldest = &pass->build_times.items[source->id],
		 built = op_build_time(annotation, hot);
	*oldest = *oldest && (*oldest < built || !built) ? *oldest : built;
	return NULL;
}

static struct op_error *add_function(struct pass *pass, const struct op_hot_function *hot)
{
	for (size_t i = 0; i < hot->spot_count; i++)
		OP_TRY(add_spot(pass, hot, &hot->spots[i]));
	struct op_source_line start = { 0 };
	if (!hot->function->gap)
		OP_TRY(op_find_start(pass->annotation, hot, &pass->scopes, &start));
	if (!start.file)
		return NULL;
	struct op_source *source;
	OP_TRY(op_sources_find(pass->sources, start.file, &source));
	OP_TRY_ALLOC(op_marked_lines_push(
		&pass->result->marks,
		(struct op_marked_line){ source->id, start.line, hot->counts, .starts = hot }));
	OP_TRY_ALLOC(op_counter_add_all(&pass->result->by_start, op_pack(source->id, start.line),
					hot->counts, NULL));
	return NULL;
}

static int compare_marks(const void *left, const void *right)
{
	const struct op_marked_line *a = left, *b = right;
	int order = OP_COMPARE(a->source, b->source);
	order = order ? order : OP_COMPARE(a->number, b->number);
	return order ? order : OP_COMPARE((uintptr_t)a->starts, (uintptr_t)b->starts);
}

static int compare_files(const void *left, const void *right, void *annotation)
{
	const struct op_annotated_file *a = left, *b = right;
	int order = op_compare_heat(annotation, a->counts, b->counts);
	return order ? order : strcmp(a->source->name, b->source->name);
}

static struct op_error *gather_files(struct pass *pass)
{
	struct op_by_source *result = pass->result;
	for (size_t i = 0; i < result->by_line.keys.count; i++) {
		uint64_t key = result->by_line.keys.items[i];
		OP_TRY_ALLOC(op_marked_lines_push(
			&result->marks,
			(struct op_marked_line){ .source = key >> 32,
						 .number = (uint32_t)key,
						 .counts = op_counter_row(&result->by_line, i) }));
	}
	op_marked_lines_sort(&result->marks, compare_marks);
	OP_TRY_ALLOC(op_annotated_files_extend(&result->files, result->by_file.keys.count));
	OP_VECTOR_FOR_EACH(mark, &result->marks) {
		mark->joint_counts =
			op_counter_find(&result->by_start, op_pack(mark->source, mark->number));
		const uint32_t *number = op_id_map_find(&result->by_file.indexes, mark->source);
		struct op_annotated_file *file = number ? &result->files.items[*number - 1] : NULL;
		if (!file || file->mark_count++)
			continue;
		file->source = pass->sources->list.items[mark->source];
		file->counts = op_counter_row(&result->by_file, *number - 1);
		file->marks = mark;
	}
	OP_SORT_WITH(&result->files, compare_files, pass->annotation);
	return NULL;
}

static bool matches_any(const struct op_strings *globs, const char *path)
{
	OP_VECTOR_FOR_EACH(glob, &globs->list)
		for (const char *rest = path; rest; rest = strchr(rest, '/'), rest += !!rest)
			if (fnmatch(*glob, rest, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
				return true;
	return false;
}

static bool passes(const struct op_file_filter *filter, const char *path)
{
	return (!filter->included.list.count || matches_any(&filter->included, path)) &&
	       !matches_any(&filter->excluded, path);
}

static struct op_error *load_file(struct pass *pass, const struct op_annotated_file *file)
{
	struct op_source *source = pass->sources->list.items[file->source->id];
	OP_TRY(op_source_load(pass->sources, source));
	enum op_flaw flaw = op_flaw_of_source(source, file->marks[file->mark_count - 1].number,
					      pass->build_times.items[source->id]);
	return flaw == OP_FLAWS ?
		       NULL :
		       op_note_flaw(&pass->annotation->flaws, flaw, op_source_path(source),
				    op_samples_in(pass->annotation, file->counts));
}

static struct op_error *choose_files(struct pass *pass, const struct op_file_filter *filter,
				     double threshold)
{
	struct op_annotated_files *files = &pass->result->files;
	OP_TRY_ALLOC(op_u64s_extend(&pass->build_times, pass->sources->list.count + 1));
	size_t passed = 0, kept = 0;
	OP_VECTOR_FOR_EACH(file, files) {
		if (!passes(filter, file->source->name))
			continue;
		passed++;
		if (!op_reaches(file->counts, &pass->annotation->totals, threshold))
			continue;
		OP_TRY(load_file(pass, file));
		files->items[kept++] = *file;
	}
	if (files->count && !passed)
		op_notify(
			pass->annotation->notices,
			"warning: --include-file and --exclude-file leave no source file that has "
			"samples, such as %s. Their globs match a file's name or a directory's.",
			files->items->source->name);
	else if (passed && !kept)
		op_notify(pass->annotation->notices,
			  "warning: no source file reaches the threshold of %g%%.", threshold);
	files->count = kept;
	return NULL;
}

struct op_error *op_annotate_source(struct op_by_source *result, struct op_annotation *annotation,
				    struct op_sources *sources, const struct op_file_filter *filter,
				    double threshold)
{
	OP_ACTIVITY(finding, annotation->notices, .what = "Finding the source lines");
	result->by_line.columns = result->by_start.columns = result->by_file.columns =
		annotation->totals.count;
	OP_SCOPED(pass) pass = { .result = result, .annotation = annotation, .sources = sources };
	OP_VECTOR_FOR_EACH(hot, &annotation->functions)
		OP_TRY(add_function(&pass, hot));
	OP_TRY(gather_files(&pass));
	return choose_files(&pass, filter, threshold);
}
