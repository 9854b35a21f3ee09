#include "pp/gprof/differences.h"

#include "config.h" // bfd.h insists on it.

#include <bfd.h>
#include <inttypes.h>

#include "pp/profile/one_build.h"
#include "pp/profile/report.h"
#include "pp/symbols/binary_symbols.h"

#define MOST_LISTED 5
#define NOTABLE_OUTER_PERCENT 10

// A function, as far as gprof will show it otherwise.
struct stray {
	const char *name;
	const char *credited; // The name that gprof gives its code, or NULL for none.
	bool is_stray, is_clone;
	uint64_t samples, inner_calls, outer_calls;
};
OP_DEFINE_VECTOR(strays, struct stray)

static bool is_known_to_gprof(asymbol *symbol)
{
	int class = bfd_decode_symclass(symbol);
	return class == 'T' || class == 'W' ||
	       (class == 't' && *symbol->name &&
		!(symbol->flags & (BSF_SECTION_SYM | BSF_DEBUGGING)) &&
		!strpbrk(symbol->name, ".$"));
}

// Each runs to the next, whatever its size, in units of two bytes. The last one gets no samples.
static struct op_error *list_gprof_symbols(const struct op_binary *file, struct op_symbols *symbols)
{
	for (asymbol **symbol = file->symbols; symbol && *symbol; symbol++)
		if (is_known_to_gprof(*symbol))
			OP_TRY_ALLOC(op_symbols_push(
				symbols,
				(struct op_symbol){ .address = bfd_asymbol_value(*symbol),
						    .end = UINT64_MAX,
						    .name = (*symbol)->name,
						    .is_local = (*symbol)->flags & BSF_LOCAL }));
	op_symbols_finish(symbols);
	return NULL;
}

static struct op_error *find_strays(const struct op_gprof_target *target,
				    const struct op_gprof_counts *counts,
				    const struct op_symbols *known, struct strays *strays)
{
	OP_TRY_ALLOC(strays_extend(strays, op_function_count(target->resolver)));
	OP_VECTOR_FOR_EACH(site, &counts->sites) {
		const struct op_function *function =
			op_function_at(target->resolver, site->function);
		const struct op_symbol *found = op_symbols_find(
			known, site->samples ? site->bin_address | 1 : site->address);
		found = found && site->samples && found->end == UINT64_MAX ? NULL : found;
		struct stray *stray = &strays->items[site->function];
		stray->name = function->gap ? "code with no symbol" : function->name;
		stray->inner_calls += site->inner_calls;
		stray->outer_calls += site->outer_calls;
		if (!site->is_in_file || (found && !function->gap && found->address == site->start))
			continue;
		stray->is_stray = true;
		stray->is_clone = strchr(function->symbol, '.');
		stray->credited = found ? found->name : NULL;
		stray->samples += site->samples;
	}
	return NULL;
}

static int compare_samples(const void *left, const void *right)
{
	const struct stray *a = left, *b = right;
	return OP_COMPARE(b->samples, a->samples);
}

static void tell_of_strays(struct strays *strays, uint64_t total, const char *path,
			   const struct op_notices *notices)
{
	OP_SCOPED(op_buffer) list = { 0 };
	uint64_t samples = 0;
	size_t count = 0;
	bool has_clones = false;
	strays_sort(strays, compare_samples);
	OP_VECTOR_FOR_EACH(stray, strays) {
		if (!stray->is_stray)
			continue;
		samples += stray->samples;
		has_clones |= stray->is_clone;
		if (count++ < MOST_LISTED)
			op_buffer_printf(&list, "%s%s (%" PRIu64 ") to %s", list.size ? ", " : "",
					 stray->name, stray->samples,
					 stray->credited ? stray->credited : "nothing");
	}
	if (count > MOST_LISTED)
		op_buffer_printf(&list, ", and %zu more", count - MOST_LISTED);
	if (count)
		op_notify(notices,
			  "warning: gprof will credit %" PRIu64 " of the %" PRIu64
			  " samples (%.1f%%), and the calls of the same code, differently from "
			  "opreport: %s.",
			  samples, total, op_percent(samples, total), op_buffer_text(&list));
	if (has_clones)
		op_notify(notices,
			  "note: gprof ignores local names with a dot. It sees them in the copy "
			  "made by: objcopy -w --globalize-symbol='*.*' %s COPY",
			  path);
}

static int compare_outer_calls(const void *left, const void *right)
{
	const struct stray *a = left, *b = right;
	return OP_COMPARE(b->outer_calls, a->outer_calls);
}

static void tell_of_outer_callers(struct strays *strays, const struct op_notices *notices)
{
	OP_SCOPED(op_buffer) list = { 0 };
	size_t count = 0;
	strays_sort(strays, compare_outer_calls);
	OP_VECTOR_FOR_EACH(stray, strays) {
		double share =
			op_percent(stray->outer_calls, stray->inner_calls + stray->outer_calls);
		if (stray->inner_calls && share >= NOTABLE_OUTER_PERCENT && count++ < MOST_LISTED)
			op_buffer_printf(&list, "%s%s (%.0f%%)", list.size ? ", " : "", stray->name,
					 share);
	}
	if (count)
		op_notify(notices,
			  "note: gprof sees no calls from other binaries, and charges their share "
			  "of a function to its callers in this one: %s%s. opreport -c has them.",
			  op_buffer_text(&list), count > MOST_LISTED ? ", and more" : "");
}

// gprof takes whatever file it is given, and reads only that file's own symbol table.
static struct op_error *tell_which_file(const struct op_gprof_target *target,
					const struct op_binary *richest,
					const struct op_notices *notices, char **ret)
{
	const struct op_image_info *info = &target->image->info;
	const char *root = target->profile->query.root;
	OP_TRY_ALLOC(*ret = op_format("%s%s", root ? root : "", info->path));
	OP_AUTO(op_binary) *usual = op_binary_open(*ret);
	bool is_right = usual && (op_file_id_equal(usual->id, target->symbols->files.code->id) ||
				  op_image_is_on_disk(target->profile, target->image));
	if (is_right && usual->symbol_bytes >= richest->symbol_bytes)
		return NULL;
	op_notify(notices, "note: %s %s, so give gprof %s", *ret,
		  is_right ? "lacks symbols" :
		  usual	   ? "is another build now" :
			     "is not there",
		  richest->path);
	return op_set_string(ret, richest->path) ? NULL : &op_out_of_memory;
}

struct op_error *op_tell_gprof_differences(const struct op_gprof_target *target,
					   const struct op_gprof_counts *counts,
					   const struct op_notices *notices)
{
	const struct op_found_files *files = &target->symbols->files;
	struct op_binary *file =
		files->debug && files->debug->symbol_bytes > files->code->symbol_bytes ?
			files->debug :
			files->code;
	if (counts->unplaced)
		op_notify(notices,
			  "warning: %" PRIu64 " of the %" PRIu64
			  " samples lie outside the code of %s, and are left out.",
			  counts->unplaced, counts->total, files->code->path);
	if (!file->symbol_bytes) {
		op_notify(notices,
			  "warning: %s is stripped, and gprof needs a symbol table. Give gprof "
			  "the unstripped build, or its debug file.",
			  target->image->info.path);
		return NULL;
	}
	if (target->symbols->module)
		op_notify(notices,
			  "warning: gprof lays the sections of a module over each other, so init, "
			  "exit and cold code may lend their names to other functions.");
	OP_AUTO_FREE char *path = NULL;
	OP_SCOPED(op_symbols) known = { 0 };
	OP_SCOPED(strays) strays = { 0 };
	OP_TRY(tell_which_file(target, file, notices, &path));
	OP_TRY(op_binary_read(file));
	OP_TRY(list_gprof_symbols(file, &known));
	OP_TRY(find_strays(target, counts, &known, &strays));
	tell_of_strays(&strays, counts->total, path, notices);
	tell_of_outer_callers(&strays, notices);
	return NULL;
}
