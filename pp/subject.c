#include "pp/subject.h"

#include "libutil/file.h"
#include "libutil/progress.h"
#include "pp/profile/boot_segments.h"
#include "pp/profile/caveats.h"
#include "pp/profile/columns.h"
#include "pp/profile/counter.h"
#include "pp/profile/emptiness.h"
#include "pp/profile/stack_filter.h"

void op_subject_release(struct op_subject *subject)
{
	op_name_filter_release(&subject->names);
	op_resolver_free(OP_TAKE(subject->resolver));
	op_search_release(&subject->search);
	op_profile_release(&subject->profile);
	op_sessions_release(&subject->sessions);
	op_spec_release(&subject->spec);
}

static struct op_error *prepare_search(struct op_subject *subject,
				       const struct op_shared_options *options,
				       const struct op_notices *notices)
{
	struct op_search *search = &subject->search;
	search->root = subject->profile.query.root;
	search->notices = notices;
	search->is_verbose = options->is_verbose;
	OP_TRY(op_fetcher_new(notices, &search->fetcher));
	OP_VECTOR_FOR_EACH(dir, &options->image_paths.list)
		OP_TRY(op_search_add_directory(search, *dir));
	for (enum op_tag tag = OP_TAG_IMAGE; tag < OP_TAGS; tag++)
		OP_VECTOR_FOR_EACH(term, &subject->spec.terms[tag])
			OP_TRY_ALLOC(!term->is_elf ||
				     op_strings_add(&search->operands, term->path));
	return NULL;
}

static void list_files(const struct op_session_files *files, const struct op_notices *notices)
{
	OP_VECTOR_FOR_EACH(file, files)
		op_notify(notices, "Reading samples from %s", file->path);
}

static struct op_error *require_stacks(const struct op_profile *profile, const char *user)
{
	if (profile->circumstances.original_files)
		return op_error_advise(
			op_error_new(ENODATA,
				     "%s needs whole stacks, and the original OProfile's sessions "
				     "hold only pairs of caller and callee",
				     user),
			"Use opreport -c, or record again with operf --callgraph.");
	if (op_profile_has_stacks(profile))
		return NULL;
	return op_error_advise(
		op_error_new(ENODATA,
			     "%s needs stacks, and the samples were recorded without callers",
			     user),
		"%s", op_cause_of_cut(OP_CUT_NOT_RECORDED).remedy);
}

static struct op_error *load(struct op_subject *subject, const struct op_subject_request *request,
			     const struct op_notices *notices)
{
	OP_ACTIVITY(reading, notices, .what = "Reading the samples");
	const struct op_shared_options *options = request->options;
	subject->sessions.is_for_boot = request->wants_boot;
	OP_TRY(op_sessions_find(&subject->sessions, options->session_dir, request->role,
				&subject->spec, notices));
	if (request->wants_boot)
		OP_TRY(op_sessions_keep_boot(&subject->sessions, notices));
	if (options->is_verbose) {
		list_files(&subject->sessions.segments, notices);
		list_files(&subject->sessions.originals, notices);
	}
	struct op_query query = request->query;
	query.spec = &subject->spec;
	query.root = subject->sessions.archive ? subject->sessions.archive : options->root;
	query.merge |= options->merge;
	query.exclude_dependent |= options->exclude_dependent;
	query.estimates |= options->seconds && query.waits != OP_WAITS_FOR_WALL;
	query.grouping |= op_spec_looks_at_stacks(&subject->spec) ? OP_BY_CALLERS : 0;
	return op_profile_load(&subject->profile, &subject->sessions, &query, notices);
}

struct op_error *op_subject_open(struct op_subject *subject,
				 const struct op_subject_request *request,
				 const struct op_strings *words, const struct op_notices *notices)
{
	const struct op_shared_options *options = request->options;
	struct op_profile *profile = &subject->profile;
	OP_ACTIVITY(choosing, notices, .what = "Choosing the samples");
	op_allow_all_descriptors(); // Each image that gets named stays open.
	OP_TRY(op_spec_parse(&subject->spec, words));
	OP_TRY(load(subject, request, notices));
	bool filters_stacks = op_spec_looks_at_stacks(&subject->spec);
	if (request->needs_stacks || filters_stacks)
		OP_TRY(require_stacks(profile, request->needs_stacks ? request->needs_stacks :
					       subject->spec.terms[OP_TAG_UNDER].count ?
								       "under:" :
								       "not-under:"));
	// Before the stacks are filtered, since a cut one may have lost the frame that decides.
	if (!request->omits_caveats)
		op_give_caveats(profile,
				profile->query.grouping & OP_BY_CALLERS && !request->wants_boot,
				notices);

	OP_TRY(prepare_search(subject, options, notices));
	struct op_naming naming = request->naming;
	subject->search.shows_inlining = naming.inlining != OP_INLINED_IN_PLACE;
	naming.demangling = options->demangling;
	OP_TRY(op_resolver_new(profile, &subject->search, naming, &subject->resolver));
	OP_TRY(op_name_filter_init(&subject->names, subject->resolver, &options->included,
				   &options->excluded));
	if (filters_stacks)
		OP_TRY(op_filter_stacks(profile, subject->resolver, notices));
	op_warn_of_idle_terms(profile, notices);
	return op_profile_make_columns(profile, notices);
}

struct op_error *op_subject_fetch_only_above(struct op_subject *subject, double threshold)
{
	const struct op_profile *profile = &subject->profile;
	size_t columns = profile->columns.count;
	OP_SCOPED(op_u64s) totals = { 0 };
	OP_SCOPED(op_u64s) counts = { 0 };
	if (!subject->search.fetcher)
		return NULL;
	OP_TRY_ALLOC(op_u64s_extend(&totals, columns) &&
		     op_u64s_extend(&counts, columns * profile->builds.count));
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		uint32_t build = op_profile_build(
			profile, op_profile_frame(profile, group->key.stack).image);
		totals.items[group->column] += group->amount.count;
		counts.items[build * columns + group->column] += group->amount.count;
	}
	for (size_t build = 0; build < profile->builds.count; build++)
		OP_TRY_ALLOC(op_reaches(&counts.items[build * columns], &totals, threshold) ||
			     op_id_map_insert(&subject->search.unshown_builds, build));
	return NULL;
}
