// The page: its fixed part, and then the profile, deflated and in base64. So no text of a profile
// is ever among markup. pp/page/web/profile.js reads the parts in this order.
#include <inttypes.h>
#include <resolv.h>
#include <zlib.h>

#include "pp/format/header.h"
#include "pp/format/writer.h"
#include "pp/page/page.h"

#define BYTES_IN_A_LINE 57 // Mail may break longer lines.

extern const unsigned char op_page_shell[]; // From pp/page/assemble.

static void add_preface(struct op_buffer *out, const struct op_report *report)
{
	const struct op_page *page = report->page;
	const struct op_host *host = &report->profile->circumstances.newest.host;
	const char *const facts[] = { host->name, host->kernel_release, host->cpu_name };
	op_buffer_string(out, report->command_line);
	op_buffer_varint(out, OP_COUNT(facts));
	for (size_t i = 0; i < OP_COUNT(facts); i++)
		op_buffer_string(out, facts[i]);
	op_buffer_varint(out, (uint64_t)(page->threshold * 1e9 + 0.5));
	op_buffer_varint(out, page->is_comparison);
	op_buffer_varint(out, page->has_stacks);
	op_buffer_varint(out, page->omits_code);
	op_buffer_varint(out, report->notices->list.count);
	OP_VECTOR_FOR_EACH(notice, &report->notices->list)
		op_buffer_string(out, *notice);
	op_buffer_varint(out, page->findings_before);
	op_buffer_varint(out, report->findings.count);
	OP_VECTOR_FOR_EACH(finding, &report->findings) {
		op_buffer_varint(out, finding->depth);
		op_buffer_varint(out, finding->has_count ? finding->share.count + 1 : 0);
		op_buffer_string(out, op_format_percent(finding->share.percent).text);
		op_buffer_string(out, finding->what);
		op_buffer_string(out, finding->remedy);
	}
}

static void add_contexts(struct op_buffer *out, const struct op_page *page)
{
	op_buffer_varint(out, page->events.count);
	OP_VECTOR_FOR_EACH(event, &page->events) {
		op_buffer_string(out, event->name);
		op_buffer_string(out, event->spec);
		op_buffer_string(out, event->description);
		op_buffer_varint(out, event->unit);
	}
	op_buffer_varint(out, page->threads.count);
	OP_VECTOR_FOR_EACH(thread, &page->threads) {
		op_buffer_string(out, thread->name);
		op_buffer_varint(out, thread->tid);
	}
	op_buffer_varint(out, page->step_length / OP_MILLISECOND);
	op_buffer_varint(out, page->steps.count);
	OP_VECTOR_FOR_EACH(start, &page->steps)
		op_buffer_varint(out, *start / OP_MILLISECOND);
	op_buffer_varint(out, page->contexts.count);
	OP_VECTOR_FOR_EACH(context, &page->contexts) {
		op_buffer_varint(out, context->step);
		op_buffer_varint(out, context->thread);
		op_buffer_varint(out, context->event);
		op_buffer_varint(out, context->state);
		op_buffer_varint(out, context->is_before);
	}
}

// Each is its distance from the last; or 0 and its digits, of which a label has none.
static void add_addresses(struct op_buffer *out, const struct op_page_instructions *instructions)
{
	OP_VECTOR_FOR_EACH(each, instructions) {
		bool follows = each > instructions->items && !each[-1].is_label && !each->is_label;
		uint32_t distance = follows ? each->address - each[-1].address : 0;
		op_buffer_varint(out, distance);
		if (!distance && !each->is_label)
			op_buffer_printf(out, "%" PRIx64, each->address);
		if (!distance)
			op_buffer_string(out, "");
	}
}

static void add_listing(struct op_buffer *out, const struct op_page_listing *listing)
{
	op_buffer_varint(out, listing->function);
	op_buffer_string(out, listing->lack_of_source);
	op_buffer_string(out, listing->lack_of_assembly);
	// A block, which the page reads only when it is shown.
	OP_SCOPED(op_buffer) code = { 0 };
	op_buffer_varint(&code, listing->files.count);
	OP_VECTOR_FOR_EACH(file, &listing->files) {
		op_buffer_string(&code, file->path);
		op_buffer_string(&code, file->flaw);
	}
	op_buffer_varint(&code, listing->lines.count);
	OP_VECTOR_FOR_EACH(line, &listing->lines) {
		op_buffer_varint(&code, line->file);
		op_buffer_varint(&code, line->number);
		op_buffer_string(&code, line->text);
	}
	op_buffer_varint(&code, listing->instructions.count);
	add_addresses(&code, &listing->instructions);
	OP_VECTOR_FOR_EACH(instruction, &listing->instructions)
		op_buffer_varint(&code, instruction->line);
	OP_VECTOR_FOR_EACH(instruction, &listing->instructions)
		op_buffer_string(&code, instruction->text);
	op_buffer_block(out, &code);
}

static void add_functions(struct op_buffer *out, const struct op_page *page)
{
	op_buffer_varint(out, page->functions.count);
	OP_VECTOR_FOR_EACH(function, &page->functions) {
		op_buffer_string(out, function->name);
		op_buffer_string(out, function->image);
		op_buffer_varint(out, function->kind);
	}
	op_buffer_varint(out, page->frames.count);
	OP_VECTOR_FOR_EACH(frame, &page->frames) {
		op_buffer_varint(out, frame->function);
		op_buffer_varint(out, frame->line);
		op_buffer_varint(out, frame->instruction);
	}
	op_buffer_varint(out, page->listings.count);
	OP_VECTOR_FOR_EACH(listing, &page->listings)
		add_listing(out, listing);
}

// A node says how far up from the last one its parent is, and which of the frames that have
// followed its parent's is its own; or 0 and a new one. Those numbers are small, and deflate well.
static bool add_tree(struct op_buffer *out, const struct op_page *page)
{
	const struct op_node *nodes = page->nodes.items;
	OP_SCOPED(op_buffer) shapes = { 0 };
	OP_SCOPED(op_buffer) choices = { 0 };
	OP_SCOPED(op_id_map) ranks = { 0 };   // By both frames.
	OP_SCOPED(op_u32s) followers = { 0 }; // By frame: how many.
	if (!op_u32s_extend(&followers, page->frames.count))
		return false;
	for (uint32_t node = 1; node < page->nodes.count; node++) {
		uint32_t ups = 0, above = nodes[nodes[node].parent].frame;
		for (uint32_t at = node - 1; at != nodes[node].parent; at = nodes[at].parent)
			ups++;
		op_buffer_varint(&shapes, ups);
		uint32_t *rank = op_id_map_insert(&ranks, op_pack(above, nodes[node].frame));
		if (!rank)
			return false;
		op_buffer_varint(&choices, *rank);
		if (*rank)
			continue;
		op_buffer_varint(&choices, nodes[node].frame);
		*rank = ++followers.items[above];
	}
	op_buffer_varint(out, page->nodes.count);
	op_buffer_block(out, &shapes);
	op_buffer_block(out, &choices);
	return true;
}

static void add_samples(struct op_buffer *out, const struct op_page *page)
{
	OP_SCOPED(op_buffer) nodes = { 0 };
	OP_SCOPED(op_buffer) contexts = { 0 };
	OP_SCOPED(op_buffer) weights = { 0 };
	struct op_page_sample last = { 0 };
	OP_VECTOR_FOR_EACH(sample, &page->samples) {
		op_buffer_varint(&nodes, sample->node - last.node);
		op_buffer_varint(&contexts,
				 sample->context - (sample->node == last.node ? last.context : 0));
		op_buffer_varint(&weights, sample->weight);
		last = *sample;
	}
	op_buffer_varint(out, page->samples.count);
	op_buffer_block(out, &nodes);
	op_buffer_block(out, &contexts);
	op_buffer_block(out, &weights);
}

static struct op_error *write_html(const struct op_report *report, FILE *out)
{
	OP_SCOPED(op_buffer) plain = { 0 };
	add_preface(&plain, report);
	add_contexts(&plain, report->page);
	add_functions(&plain, report->page);
	OP_TRY_ALLOC(add_tree(&plain, report->page));
	add_samples(&plain, report->page);
	uLongf size = compressBound(plain.size);
	OP_AUTO_FREE uint8_t *packed = malloc(size);
	OP_TRY_ALLOC(!plain.failed && packed &&
		     compress(packed, &size, plain.data, plain.size) == Z_OK);

	fputs((const char *)op_page_shell, out);
	fputs("<script id=\"profile\" type=\"application/octet-stream\">\n", out);
	for (size_t at = 0; at < size; at += BYTES_IN_A_LINE) {
		char line[2 * BYTES_IN_A_LINE];
		b64_ntop(packed + at, OP_MIN(size - at, BYTES_IN_A_LINE), line, sizeof(line));
		fprintf(out, "%s\n", line);
	}
	fputs("</script>\n", out);
	return NULL;
}

const struct op_writer_ops op_html_writer = {
	.name = "html",
	.extensions = { "htm" },
	.title = "the page",
	.only_view = OP_VIEW_PAGE,
	.refuses = OP_OTHER_REPORTS,
	.samples = { .detail = OP_DETAIL_ADDRESSES, .step = OP_CHOSEN_STEP, .with_waits = true },
	.write = write_html,
};
