#include "pp/annotate/flaws.h"

#include <inttypes.h>

#include "libdb/causes.h"
#include "libutil/buffer.h"

#define MOST_NAMED 4
#define FOR_DEBUG_DATA                                                                         \
	"Build with -g, install the debug package, or give --image-path a directory with the " \
	"debug file."
#define FOR_THE_RIGHT_SOURCE \
	"Give --search-dirs the source that was built, or build and record again."

static const struct op_cause causes[OP_FLAWS] = {
	[OP_FLAW_NO_BINARY] = { "are left out, for lack of the binary",
				"Give --image-path a directory with the build that ran." },
	[OP_FLAW_NO_VMLINUX] = { "are left out, for lack of a vmlinux",
				 "Give --image-path a directory with that of the profiled kernel, "
				 "as its debug package has it." },
	[OP_FLAW_NO_MODULE_FILE] = { "are left out, for lack of the module's file",
				     "Give --image-path a directory with the .ko that was "
				     "loaded." },
	[OP_FLAW_NO_FILE_AT_ALL] = { "are left out, as no file holds their code",
				     "opreport --details gives their addresses." },
	[OP_FLAW_NO_CODE] = { "are left out, as their code cannot be disassembled",
			      "opreport --details gives their addresses." },
	[OP_FLAW_NO_DEBUG_DATA] = { "are left out, for lack of debug data",
				    FOR_DEBUG_DATA " --assembly needs none." },
	[OP_FLAW_BARE_VDSO] = { "have no source, as the kernel keeps no debug data in its vdso",
				"Install the kernel's debug package. --assembly needs none." },
	[OP_FLAW_NO_JIT_LINES] = { "are left out, as the runtime gave no lines for their code",
				   "A perf map has none: use java's agent, or node --perf-prof." },
	[OP_FLAW_NO_LINE] = { "are left out, as the debug data has no line for their code",
			      "--assembly shows them." },
	[OP_FLAW_UNMIXED] = { "have no source mixed in, for lack of debug data", FOR_DEBUG_DATA },
	[OP_FLAW_NO_SOURCE] = { "are of source files that cannot be read",
				"Give --search-dirs the directory that has them, and --base-dirs "
				"the part of their paths that it replaces." },
	[OP_FLAW_NEWER_SOURCE] = { "may be beside the wrong lines, as the source is newer than the "
				   "binary",
				   FOR_THE_RIGHT_SOURCE },
	[OP_FLAW_SHORT_SOURCE] = { "may be beside the wrong lines, as the source has fewer than "
				   "the binary refers to",
				   FOR_THE_RIGHT_SOURCE },
};

struct affected {
	const char *name;
	uint64_t samples;
};
OP_DEFINE_VECTOR(affected_list, struct affected)

void op_flaws_release(struct op_flaws *flaws)
{
	for (enum op_flaw flaw = 0; flaw < OP_FLAWS; flaw++)
		op_name_map_release(&flaws->indexes[flaw]);
	op_u64s_release(&flaws->samples);
	op_strings_release(&flaws->names);
}

struct op_error *op_note_flaw(struct op_flaws *flaws, enum op_flaw flaw, const char *name,
			      uint64_t samples)
{
	const uint32_t *known = op_name_map_find(&flaws->indexes[flaw], name);
	if (known) {
		flaws->samples.items[*known] += samples;
		return NULL;
	}
	name = op_strings_keep(&flaws->names, name);
	OP_TRY_ALLOC(name && op_u64s_push(&flaws->samples, samples) &&
		     op_name_map_put(&flaws->indexes[flaw], name, flaws->samples.count - 1));
	return NULL;
}

static int compare_affected(const void *left, const void *right)
{
	const struct affected *a = left, *b = right;
	return a->samples != b->samples ? OP_COMPARE(b->samples, a->samples) :
					  strcmp(a->name, b->name);
}

struct op_error *op_warn_of_flaws(const struct op_flaws *flaws, uint64_t total, bool lists_all,
				  const struct op_notices *notices)
{
	for (enum op_flaw flaw = 0; flaw < OP_FLAWS; flaw++) {
		OP_SCOPED(affected_list) list = { 0 };
		uint64_t sum = 0;
		OP_MAP_FOR_EACH(slot, &flaws->indexes[flaw]) {
			struct affected each = { slot->key, flaws->samples.items[slot->value] };
			OP_TRY_ALLOC(affected_list_push(&list, each));
			sum += each.samples;
		}
		if (!sum)
			continue;
		affected_list_sort(&list, compare_affected);
		size_t named = lists_all ? list.count : OP_MIN(list.count, MOST_NAMED);
		OP_SCOPED(op_buffer) names = { 0 };
		for (size_t i = 0; i < named; i++)
			op_buffer_printf(&names, "%s%s", i ? ", " : "", list.items[i].name);
		if (named < list.count)
			op_buffer_printf(&names, " and %zu more, which --verbose=all lists",
					 list.count - named);
		OP_TRY_ALLOC(!names.failed);
		op_notify(notices, "warning: %" PRIu64 " of %" PRIu64 " samples %s: %s. %s", sum,
			  total, causes[flaw].what, op_buffer_text(&names), causes[flaw].remedy);
	}
	return NULL;
}
