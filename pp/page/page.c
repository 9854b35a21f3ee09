#include "pp/page/page.h"

void op_page_free(struct op_page *page)
{
	if (!page)
		return;
	op_page_events_release(&page->events);
	op_page_threads_release(&page->threads);
	op_u64s_release(&page->steps);
	op_page_contexts_release(&page->contexts);
	op_page_functions_release(&page->functions);
	op_page_frames_release(&page->frames);
	op_nodes_release(&page->nodes);
	op_page_samples_release(&page->samples);
	OP_VECTOR_FOR_EACH(listing, &page->listings) {
		op_page_files_release(&listing->files);
		op_page_lines_release(&listing->lines);
		op_page_instructions_release(&listing->instructions);
	}
	op_page_listings_release(&page->listings);
	op_strings_release(&page->strings);
	free(page);
}

const char *op_page_format(struct op_page *page, const char *format, ...)
{
	OP_AUTO_FREE char *text = OP_FORMAT_ARGUMENTS(format);
	return text ? op_strings_keep(&page->strings, text) : NULL;
}
