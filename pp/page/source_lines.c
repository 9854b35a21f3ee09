#include "pp/page/source_lines.h"

#define CONTEXT 2	 // Lines before and after one that is wanted.
#define LONGEST_GAP 40	 // Within the function, fewer lines with no code are shown.
#define LONGEST_LINE 500 // Generated sources may have one of megabytes.

// A key is a line's number, below the rank of its file.
struct chooser {
	struct op_sources *sources;
	struct op_source_list files; // By rank: the function's own first.
	struct op_u64s keys;	     // By wanted line; 0 if it is unknown.
	struct op_u64s shown;
	struct op_id_map indexes; // By key: in the listing; optional.
};

static void chooser_release(struct chooser *chooser)
{
	op_source_list_release(&chooser->files);
	op_u64s_release(&chooser->keys);
	op_u64s_release(&chooser->shown);
	op_id_map_release(&chooser->indexes);
}

static struct op_error *key_of(struct chooser *chooser, struct op_source_line at, uint64_t *ret)
{
	struct op_source *source;
	size_t rank = 0;
	*ret = 0;
	if (!at.file || !at.line)
		return NULL;
	OP_TRY(op_sources_find(chooser->sources, at.file, &source));
	while (rank < chooser->files.count && chooser->files.items[rank] != source)
		rank++;
	OP_TRY_ALLOC(rank < chooser->files.count || op_source_list_push(&chooser->files, source));
	*ret = op_pack(rank, at.line);
	return NULL;
}

// Of inlined code, only lines with samples: in C++, the others would bury the function.
static struct op_error *choose(struct chooser *chooser, struct op_source_line start,
			       const struct op_wanted_lines *wanted)
{
	uint64_t first, key;
	OP_TRY(key_of(chooser, start, &first));
	OP_TRY_ALLOC(!first || op_u64s_push(&chooser->shown, first));
	OP_VECTOR_FOR_EACH(line, wanted) {
		OP_TRY(key_of(chooser, line->at, &key));
		bool is_own = key >= first && !(key >> 32);
		OP_TRY_ALLOC(op_u64s_push(&chooser->keys, key));
		OP_TRY_ALLOC(!key || (!is_own && !line->has_samples) ||
			     op_u64s_push(&chooser->shown, key));
	}
	op_u64s_sort(&chooser->shown, op_compare_u64s);
	return NULL;
}

static const char *describe_flaw(enum op_flaw flaw)
{
	if (flaw == OP_FLAWS)
		return NULL;
	return flaw == OP_FLAW_NO_SOURCE ?
		       "This file could not be read. Give opreport --search-dirs the directory "
		       "that has it, and --base-dirs the part of its path that this replaces." :
		       "This file has changed since the binary was built, so samples may be beside "
		       "the wrong lines. Give opreport --search-dirs the source that was built.";
}

static bool add_line(struct chooser *chooser, struct op_page *page, struct op_page_listing *listing,
		     uint32_t rank, uint32_t number)
{
	const struct op_text_lines *lines = &chooser->files.items[rank]->text.lines;
	struct op_text_line text =
		number <= lines->count ? lines->items[number - 1] : (struct op_text_line){ "", 0 };
	struct op_page_line line = { listing->files.count - 1, number,
				     op_page_format(
					     page, "%.*s%s", (int)OP_MIN(text.length, LONGEST_LINE),
					     text.text, text.length > LONGEST_LINE ? "..." : "") };
	return line.text && op_page_lines_push(&listing->lines, line) &&
	       op_id_map_put(&chooser->indexes, op_pack(rank, number), listing->lines.count);
}

// `keys` are those of one file.
static struct op_error *add_file(struct chooser *chooser, struct op_page *page,
				 struct op_page_listing *listing, const uint64_t *keys,
				 size_t count, uint64_t build_time)
{
	uint32_t rank = *keys >> 32;
	struct op_source *source = chooser->files.items[rank];
	OP_TRY(op_source_load(chooser->sources, source));
	struct op_page_file file = { op_strings_keep(&page->strings, op_source_path(source)),
				     describe_flaw(op_flaw_of_source(
					     source, (uint32_t)keys[count - 1], build_time)) };
	OP_TRY_ALLOC(file.path && op_page_files_push(&listing->files, file));
	uint64_t next = 1;
	for (size_t i = 0; i < count; i++) {
		uint64_t wanted = (uint32_t)keys[i], last = wanted;
		if (wanted > source->text.lines.count)
			next = OP_MAX(next, wanted);
		else
			last = OP_MIN(wanted + CONTEXT, source->text.lines.count);
		if (wanted > next + (i && !rank ? LONGEST_GAP : CONTEXT))
			next = wanted - CONTEXT;
		while (next <= last)
			OP_TRY_ALLOC(add_line(chooser, page, listing, rank, next++));
	}
	return NULL;
}

struct op_error *op_page_add_lines(struct op_page *page, struct op_page_listing *listing,
				   struct op_sources *sources, struct op_source_line start,
				   uint64_t build_time, struct op_wanted_lines *wanted)
{
	OP_SCOPED(chooser) chooser = { .sources = sources };
	OP_TRY(choose(&chooser, start, wanted));
	const uint64_t *shown = chooser.shown.items;
	for (size_t first = 0, end = 0; first < chooser.shown.count; first = end) {
		while (end < chooser.shown.count && shown[end] >> 32 == shown[first] >> 32)
			end++;
		OP_TRY(add_file(&chooser, page, listing, shown + first, end - first, build_time));
	}
	for (size_t i = 0; i < chooser.keys.count; i++) {
		const uint32_t *index = op_id_map_find(&chooser.indexes, chooser.keys.items[i]);
		wanted->items[i].found = index ? *index : 0;
	}
	return NULL;
}
