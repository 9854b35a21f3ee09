#include "pp/gprof/counts.h"

#include "pp/profile/report.h"

#define ELSEWHERE UINT32_MAX

void op_gprof_counts_release(struct op_gprof_counts *counts)
{
	op_gprof_sites_release(&counts->sites);
	op_id_map_release(&counts->by_place);
	op_u64_map_release(&counts->calls);
}

static struct op_error *describe(const struct op_gprof_target *target, const struct op_place *place,
				 struct op_gprof_site *site)
{
	struct op_image_symbols *symbols;
	uint64_t address;
	OP_TRY(op_resolve_image(target->resolver, place->frame.image, &symbols));
	*site = (struct op_gprof_site){ .function = place->function };
	OP_TRY(op_function_vma(target->resolver, place->function, &site->start));
	site->is_in_file = symbols->files.code &&
			   op_image_symbols_address(symbols, place->frame, &address) &&
			   (!symbols->module || op_module_section_at(&symbols->layout, address));
	if (!site->is_in_file)
		return NULL;
	const struct op_symbol *own = op_symbols_find(&symbols->symbols, address),
			       *next = op_symbols_find(&symbols->symbols, address + 1);
	site->address = site->bin_address = op_image_symbols_vma(symbols, address);
	// For its own sessions, the file is the one that the original writes.
	bool is_verbatim = op_image_is_original(target->image);
	// gprof counts in units of two bytes, so a function at an odd address takes in the last
	// byte of the one before, which is often its `ret`.
	if (!is_verbatim && site->address % 2 == 0 && own && next != own && address > own->address)
		site->bin_address--;
	if (place->frame.is_return && (is_verbatim || next == own))
		site->address++;
	return NULL;
}

static struct op_error *site_of(const struct op_gprof_target *target, uint32_t node,
				struct op_gprof_counts *counts, uint32_t *ret)
{
	uint32_t place;
	OP_TRY(op_resolve(target->resolver, node, &place));
	uint32_t *known = op_id_map_insert(&counts->by_place, place);
	OP_TRY_ALLOC(known);
	if (!*known) {
		struct op_gprof_site site;
		OP_TRY(describe(target, op_place_at(target->resolver, place), &site));
		OP_TRY_ALLOC(op_gprof_sites_push(&counts->sites, site));
		*known = counts->sites.count;
	}
	*ret = *known - 1;
	return NULL;
}

static struct op_error *count_call(struct op_gprof_counts *counts, uint32_t caller, uint32_t callee,
				   uint64_t count)
{
	if (callee == ELSEWHERE || !counts->sites.items[callee].is_in_file)
		return NULL;
	struct op_gprof_site *to = &counts->sites.items[callee];
	if (caller == ELSEWHERE || !counts->sites.items[caller].is_in_file) {
		to->outer_calls += count;
		return NULL;
	}
	to->inner_calls += counts->sites.items[caller].function != to->function ? count : 0;
	uint64_t *calls = op_u64_map_insert(&counts->calls, op_pack(caller, callee));
	OP_TRY_ALLOC(calls);
	*calls += count;
	return NULL;
}

static struct op_error *count_stack(const struct op_gprof_target *target,
				    const struct op_group *group, bool is_sample,
				    struct op_gprof_counts *counts)
{
	const struct op_profile *profile = target->profile;
	uint32_t callee = ELSEWHERE;
	for (uint32_t node = group->key.stack; !op_is_root(node);
	     node = op_node_at(&profile->stacks.nodes, node).parent) {
		struct op_frame frame = op_profile_frame(profile, node);
		uint32_t site = ELSEWHERE;
		// Only the target is resolved: other binaries need not even be there.
		if (op_gprof_covers(target, group, frame.image))
			OP_TRY(site_of(target, node, counts, &site));
		if (site != ELSEWHERE && node == group->key.stack && is_sample) {
			struct op_gprof_site *leaf = &counts->sites.items[site];
			*(leaf->is_in_file ? &leaf->samples : &counts->unplaced) +=
				group->amount.count;
			counts->total += group->amount.count;
		}
		// arm64's link register is no caller while it points into the function itself.
		if (site != ELSEWHERE && callee != ELSEWHERE && target->symbols->is_kernel &&
		    !frame.is_return &&
		    counts->sites.items[site].function == counts->sites.items[callee].function)
			continue;
		OP_TRY(count_call(counts, site, callee, group->amount.count));
		callee = site;
	}
	return NULL;
}

static struct op_error *apply_threshold(const struct op_gprof_target *target, double threshold,
					struct op_gprof_counts *counts)
{
	OP_SCOPED(op_u64s) samples = { 0 };
	OP_TRY_ALLOC(op_u64s_extend(&samples, op_function_count(target->resolver)));
	OP_VECTOR_FOR_EACH(site, &counts->sites)
		samples.items[site->function] += site->samples;
	uint64_t kept = 0;
	OP_VECTOR_FOR_EACH(site, &counts->sites) {
		if (op_percent(samples.items[site->function], counts->total) < threshold)
			site->samples = 0;
		kept += site->samples;
	}
	if (kept)
		return NULL;
	if (counts->unplaced == counts->total)
		return op_error_advise(op_error_new(ENODATA, "no sample lies in the code of %s",
						    target->symbols->files.code->path),
				       "Give --image-path a directory with the build that ran.");
	return op_error_advise(
		op_error_new(ENODATA, "no function reaches the threshold of %g%%", threshold),
		"Give a lower one.");
}

struct op_error *op_gprof_count(const struct op_gprof_target *target, double threshold,
				struct op_gprof_counts *counts)
{
	OP_VECTOR_FOR_EACH(group, &target->profile->groups)
		OP_TRY(count_stack(target, group, true, counts));
	OP_VECTOR_FOR_EACH(arc, &target->profile->arcs)
		OP_TRY(count_stack(target, arc, false, counts));
	return apply_threshold(target, threshold, counts);
}
