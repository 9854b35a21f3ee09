// The list of events, as the original laid it out.
#include <inttypes.h>

#include "libutil/printable.h"
#include "utils/help/listing.h"

#define WIDTH 99
#define TAB 8

struct paragraph {
	FILE *out;
	const char *indent; // Of all lines but the first.
	size_t indent_width, column;
	bool has_word;
};

static void put_word(struct paragraph *paragraph, const char *word, size_t length)
{
	if (paragraph->has_word && paragraph->column + 1 + length > WIDTH) {
		fprintf(paragraph->out, "\n%s", paragraph->indent);
		paragraph->column = paragraph->indent_width;
	} else if (paragraph->has_word) {
		paragraph->column += fwrite(" ", 1, 1, paragraph->out);
	}
	paragraph->column += fwrite(word, 1, length, paragraph->out);
	paragraph->has_word = true;
}

static void put_words(struct paragraph *paragraph, const char *text)
{
	const char *const blanks = " \t\n";
	for (size_t length; (length = strcspn(text += strspn(text, blanks), blanks));
	     text += length)
		put_word(paragraph, text, length);
}

static void write_masks(const struct op_listed_event *event, FILE *out)
{
	if (event->default_mask_name || !event->has_default_mask)
		fprintf(out, "\tUnit masks (default %s)\n",
			event->has_default_mask ? event->default_mask_name : "none");
	else
		fprintf(out, "\tUnit masks (default 0x%" PRIx64 ")\n", event->default_mask);
	fputs("\t----------\n", out);
	OP_VECTOR_FOR_EACH(mask, &event->masks) {
		int length = fprintf(out, "\t0x%02" PRIx64 ": (name=%s)", mask->value, mask->name);
		struct paragraph paragraph = { out, "\t      ", TAB + strlen("0x00: "),
					       TAB + length - 1, true };
		put_words(&paragraph, mask->description);
		fputc('\n', out);
	}
}

void op_listing_write_text(const struct op_listing *listing, FILE *out)
{
	fprintf(out, "oprofile: available events for CPU type \"%s\"\n\n", listing->cpu_name);
	put_words(&(struct paragraph){ .out = out, .indent = "" }, listing->advice);
	fputs("\n\n", out);
	OP_VECTOR_FOR_EACH(event, &listing->events) {
		fprintf(out, "%s: (counter: all)\n\t", event->name);
		struct paragraph paragraph = { out, "\t", TAB, TAB, false };
		put_words(&paragraph, event->description);
		char least[48];
		put_word(&paragraph, least,
			 snprintf(least, sizeof(least), "(min count: %" PRIu64 ")",
				  event->least_count));
		fputc('\n', out);
		if (event->masks.count)
			write_masks(event, out);
	}
}

static void put_attribute(FILE *out, const char *name, const char *value)
{
	fprintf(out, " %s=\"", name);
	op_print_text(out, value, OP_ESCAPE_FOR_XML);
	fputc('"', out);
}

static const char *category_of(const struct op_table_masks *masks)
{
	OP_VECTOR_FOR_EACH(mask, masks)
		if (masks->count > 1 && (!mask->is_plain || __builtin_popcountll(mask->value) != 1))
			return "exclusive";
	return masks->count > 1 ? "bitmask" : "mandatory";
}

static void write_xml_masks(const struct op_listed_event *event, FILE *out)
{
	fputs("<unit_masks", out);
	if (event->default_mask_name || !event->has_default_mask)
		put_attribute(out, "default",
			      event->has_default_mask ? event->default_mask_name : "none");
	else
		fprintf(out, " default=\"%" PRIu64 "\"", event->default_mask);
	fprintf(out, " category=\"%s\">\n", category_of(&event->masks));
	OP_VECTOR_FOR_EACH(mask, &event->masks) {
		fputs("<unit_mask", out);
		put_attribute(out, "name", mask->name);
		fprintf(out, " mask=\"%" PRIu64 "\"", mask->value);
		put_attribute(out, "desc", mask->description);
		fputs("/>\n", out);
	}
	fputs("</unit_masks>\n", out);
}

void op_listing_write_xml(const struct op_listing *listing, FILE *out)
{
	fputs("<?xml version=\"1.0\" ?>\n<help_events schemaversion=\"2.0\">\n<header", out);
	put_attribute(out, "title", listing->cpu_name);
	put_attribute(out, "doc", listing->advice);
	fputs("/>\n", out);
	// The kernel assigns the counters, so every event may have any.
	uint64_t any_counter =
		(UINT64_C(1) << (listing->counters ? listing->counters : OP_MAX_EVENTS)) - 1;
	OP_VECTOR_FOR_EACH(event, &listing->events) {
		fputs("<event", out);
		put_attribute(out, "event_name", event->name);
		put_attribute(out, "desc", event->description);
		fprintf(out, " counter_mask=\"%" PRIu64 "\" min_count=\"%" PRIu64 "\"%s>\n",
			any_counter, event->least_count, event->masks.count ? "" : "/");
		if (!event->masks.count)
			continue;
		write_xml_masks(event, out);
		fputs("</event>\n", out);
	}
	fputs("</help_events>\n", out);
}
