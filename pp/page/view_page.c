// The view behind the HTML page.
#include "pp/page/side.h"

static void op_page_sides_release(struct op_page_sides *sides)
{
	for (size_t i = 0; i < sides->count; i++) {
		struct op_page_side *side = &sides->items[i];
		op_sample_set_release(&side->set);
		op_u32s_release(&side->functions);
		op_u32s_release(&side->frames);
		op_u32s_release(&side->owners);
		op_u32s_release(&side->contexts);
	}
}

static struct op_error *add_side(struct op_page *page, struct op_page_sides *sides,
				 const struct op_view_input *input)
{
	struct op_page_side *side = &sides->items[sides->count++];
	side->input = input;
	// The page applies the threshold itself, so that what it hides still counts in totals.
	OP_TRY(op_collect_samples(input, input->options->samples, 0, &side->set));
	page->has_stacks |= op_profile_has_stacks(input->profile);
	return NULL;
}

static struct op_error *build_page(const struct op_view_input *input, struct op_report *report)
{
	if (input->baseline && input->profile->query.estimates)
		return op_error_advise(
			op_error_new(EINVAL, "the page compares shares, and has no verdict for "
					     "--seconds, --per or --fail-above"),
			"Leave that option out, or write text.");
	struct op_page *page = report->page = malloc(sizeof(*page));
	OP_TRY_ALLOC(page);
	*page = (struct op_page){ .threshold = input->options->threshold,
				  .is_comparison = input->baseline,
				  .omits_code = input->options->omits_code };
	OP_SCOPED(op_page_sides) sides = { 0 };
	OP_TRY(add_side(page, &sides, input));
	if (input->baseline)
		OP_TRY(add_side(page, &sides, input->baseline));
	OP_TRY(op_page_add_contexts(page, &sides));
	OP_TRY(op_page_add_functions(page, &sides));
	if (!page->omits_code)
		OP_TRY(op_page_add_code(page, &sides.items[0]));
	OP_TRY(op_page_add_tree(page, &sides));
	if (input->baseline)
		OP_TRY(op_health_view.build(input->baseline, report));
	page->findings_before = report->findings.count;
	return op_health_view.build(input, report);
}

const struct op_view_ops op_page_view = { OP_BY_EVENT | OP_BY_CALLERS, OP_MATCH_PROCESS,
					  OP_SPLIT_NOTHING, build_page };
