// XML, in the original's schema and with its spacing.
#include <inttypes.h>

#include "libutil/printable.h"
#include "pp/format/estimates.h"
#include "pp/format/header.h"
#include "pp/format/writer.h"

static void put_attribute(FILE *out, const char *before, const char *name, const char *value)
{
	fprintf(out, "%s%s=\"", before, name);
	op_print_text(out, value, OP_ESCAPE_FOR_XML);
	fputc('"', out);
}

static void put_id(FILE *out, const char *before, const char *name, uint32_t id)
{
	fprintf(out, "%s%s=", before, name);
	fprintf(out, id == OP_ALL ? "\"all\"" : "\"%" PRIu32 "\"", id);
}

static size_t count_cpus(const struct op_profile *profile)
{
	size_t count = 0;
	OP_VECTOR_FOR_EACH(column, &profile->columns) {
		const struct op_column *first = profile->columns.items;
		while (first->values[OP_AXIS_CPU] != column->values[OP_AXIS_CPU])
			first++;
		count += first == column && column->values[OP_AXIS_CPU] != OP_ALL;
	}
	return count;
}

static void write_start(const struct op_report *report, FILE *out)
{
	const struct op_circumstances *circumstances = &report->profile->circumstances;
	const struct op_host *host = &circumstances->newest.host;
	char family[sizeof(host->machine)];
	const char *type = circumstances->cpu_type		? circumstances->cpu_type :
			   strcmp(host->machine, "x86_64") == 0 ? "x86-64" :
								  host->machine;
	snprintf(family, sizeof(family), "%.*s", (int)strcspn(type, "/"), type);
	fputs("<?xml version=\"1.0\" ?>\n<profile  schemaversion=\"3.1\"", out);
	put_attribute(out, " ", "cputype", family);
	put_attribute(out, "\n ", "processor",
		      circumstances->cpu_type ? op_base_name(type) : host->cpu_name);
	if (count_cpus(report->profile))
		fprintf(out, "\n separatedcpus=\"%zu\"", count_cpus(report->profile));
	fprintf(out, "\n mhz=\"%g\"", (double)host->cpu_khz / 1000);
	put_attribute(out, "\n ", "title", report->command_line);
	fputs(">\n<options ", out);
	OP_VECTOR_FOR_EACH(setting, &report->settings)
		put_attribute(out, " ", setting->name, setting->value);
	fputs("/>\n", out);
}

static void put_estimate(FILE *out, const char *name, const struct op_profile_event *event,
			 double value)
{
	put_attribute(out, " ", name, op_format_estimate(event, value).text);
}

static void write_setup(const struct op_profile *profile, FILE *out)
{
	fputs("<setup>\n", out);
	for (size_t id = 0; id < profile->events.count; id++) {
		const struct op_profile_event *each = &profile->events.items[id];
		const struct op_event *event = &each->event;
		if (op_is_tick(event)) {
			fputs("<timersetup  rtcinterrupts=\"0\"/>\n", out);
			continue;
		}
		fprintf(out, "<eventsetup  id=\"%zu\"", id);
		put_attribute(out, " ", "eventname", event->name);
		fprintf(out, " unitmask=\"%" PRIu64 "\" setupcount=\"%" PRIu64 "\"",
			event->unit_mask, event->count);
		if (profile->query.estimates && !each->measure.lacks_whole)
			put_estimate(out, "unsampled", each,
				     op_unsampled(&each->measure) * op_estimate_unit(each));
		fputs("/>\n", out);
	}
	fputs("</setup>\n\n", out);
	if (profile->columns.count < 2)
		return;
	fputs("<classes>\n", out);
	OP_VECTOR_FOR_EACH(column, &profile->columns) {
		const uint32_t *values = column->values;
		uint64_t mask = profile->events.items[values[OP_AXIS_EVENT]].event.unit_mask;
		fprintf(out, "<class  name=\"c%td\"", column - profile->columns.items);
		if (values[OP_AXIS_CPU] != OP_ALL)
			put_id(out, " ", "cpu", values[OP_AXIS_CPU]);
		if (profile->events.count > 1)
			put_id(out, " ", "event", values[OP_AXIS_EVENT]);
		if (profile->events.count > 1 && mask)
			fprintf(out, " mask=\"%" PRIu64 "\"", mask);
		fputs("/>\n", out);
	}
	fputs("</classes>\n", out);
}

static void write_counts(const struct op_report *report, const struct op_row *row, FILE *out)
{
	size_t columns = report->profile->columns.count;
	for (size_t i = 0; i < columns; i++) {
		const struct op_share *share = &report->cells.items[row->first_cell + i].share;
		const struct op_profile_event *event = op_column_event(report->profile, i);
		if (!share->count)
			continue;
		if (columns > 1)
			fprintf(out, "<count  class=\"c%zu\"", i);
		else
			fputs(row->role == OP_ROW_DETAIL ? "<count  class=\"\"" : "<count", out);
		if (report->profile->query.estimates) {
			put_estimate(out, event->measure.is_time ? "seconds" : "events", event,
				     share->estimate.value);
			put_estimate(out, "margin", event, share->estimate.margin);
		}
		fprintf(out, ">\n%" PRIu64 "</count>\n", share->count);
	}
}

static void write_arcs(const struct op_report *report, const char *element,
		       const struct op_row *first, const struct op_row *end, bool is_in_module,
		       FILE *out)
{
	fprintf(out, "<%s>\n", element);
	for (const struct op_row *row = first; row < end; row++) {
		if (is_in_module) {
			put_attribute(out, "<module  ", "name", row->image);
			fputs(">\n", out);
		}
		fprintf(out, "<symbol  idref=\"%" PRIu32 "\"%s>\n", row->id,
			row->role == OP_ROW_SELF ? " self=\"true\"" : "");
		write_counts(report, row, out);
		fputs(is_in_module ? "</symbol>\n</module>\n" : "</symbol>\n", out);
	}
	fprintf(out, "</%s>\n", element);
}

// Gives the row after its last.
static const struct op_row *write_symbol(const struct op_report *report, const struct op_row *first,
					 bool is_in_module, FILE *out)
{
	const struct op_row *symbol = first, *last = report->rows.items + report->rows.count - 1;
	while (symbol->role == OP_ROW_CALLER)
		symbol++;
	const struct op_row *end = symbol + 1;
	while (end <= last && end->role > OP_ROW_SYMBOL)
		end++;
	fprintf(out, "<symbol  idref=\"%" PRIu32 "\"", symbol->id);
	if (end[-1].role == OP_ROW_DETAIL)
		fprintf(out, " detaillo=\"%" PRIu32 "\" detailhi=\"%" PRIu32 "\"", symbol[1].number,
			end[-1].number);
	fputs(">\n", out);
	if (report->has_arcs) {
		write_arcs(report, "callers", first, symbol, is_in_module, out);
		write_arcs(report, "callees", symbol + 1, end, is_in_module, out);
	}
	write_counts(report, symbol, out);
	fputs("</symbol>\n", out);
	return end;
}

static const char *const elements[] = {
	[OP_ROW_PROCESS] = "process",
	[OP_ROW_THREAD] = "thread",
	[OP_ROW_OWNER] = "binary",
	[OP_ROW_IMAGE] = "module",
};

static void close_elements(unsigned int *open, enum op_role outermost, FILE *out)
{
	for (int role = OP_ROW_IMAGE; role >= (int)outermost; role--) {
		if (*open >> role & 1)
			fprintf(out, "</%s>\n", elements[role]);
		*open &= ~(1U << role);
	}
}

static void write_outline(const struct op_report *report, FILE *out)
{
	unsigned int open = 0; // A bit for each role.
	for (size_t at = 0; at < report->rows.count;) {
		const struct op_row *row = &report->rows.items[at++];
		if (row->role >= OP_ROW_CALLER) {
			at = write_symbol(report, row, open >> OP_ROW_IMAGE & 1, out) -
			     report->rows.items;
			continue;
		}
		close_elements(&open, row->role, out);
		open |= 1U << row->role;
		fprintf(out, "<%s ", elements[row->role]);
		if (row->role <= OP_ROW_THREAD)
			put_id(out, " ", row->role == OP_ROW_THREAD ? "tid" : "pid", row->id);
		if (row->role != OP_ROW_THREAD)
			put_attribute(out, " ", "name", row->image);
		fputs(">\n", out);
		write_counts(report, row, out);
	}
	close_elements(&open, OP_ROW_PROCESS, out);
}

static void put_source(FILE *out, struct op_source_line source, const char *known_file)
{
	if (!source.file)
		return;
	if (!known_file || strcmp(source.file, known_file) != 0)
		put_attribute(out, " ", "file", source.file);
	fprintf(out, " line=\"%u\"", source.line);
}

static void write_symbol_table(const struct op_report *report, FILE *out)
{
	fputs("<symboltable>\n", out);
	for (size_t id = 0; id < report->listed.count; id++) {
		const struct op_listed *listed = &report->listed.items[id];
		fprintf(out, "<symboldata  id=\"%zu\"", id);
		put_attribute(out, "  ", "name", listed->name);
		put_source(out, listed->start, NULL);
		fprintf(out, "  startingaddr=\"%08" PRIx64 "\"/>\n", listed->vma);
	}
	fputs("</symboltable>\n", out);
}

static void write_details(const struct op_report *report, FILE *out)
{
	fputs("<detailtable>\n", out);
	OP_VECTOR_FOR_EACH(index, &report->details) {
		const struct op_row *row = &report->rows.items[*index];
		const struct op_listed *listed = &report->listed.items[row->id];
		if (!row->number)
			fprintf(out, "<symboldetails  id=\"%" PRIu32 "\">\n", row->id);
		fprintf(out, "<detaildata  id=\"%" PRIu32 "\"  vmaoffset=\"%08" PRIx64 "\"",
			row->number, row->vma);
		put_source(out, row->source, listed->start.file);
		fputs(">\n", out);
		write_counts(report, row, out);
		fputs(row->number + 1 < listed->detail_count ? "</detaildata>\n" :
							       "</detaildata>\n</symboldetails>\n",
		      out);
	}
	fputs("</detailtable>\n<bytestable>\n", out);
	for (size_t id = 0; id < report->listed.count; id++) {
		const struct op_listed *listed = &report->listed.items[id];
		if (!listed->byte_count)
			continue;
		fprintf(out, "<bytes  id=\"%zu\">\n", id);
		for (size_t i = 0; i < listed->byte_count; i++)
			fprintf(out, "%02X", report->code.data[listed->first_byte + i]);
		fputs("</bytes>\n", out);
	}
	fputs("</bytestable>\n", out);
}

static struct op_error *write_xml(const struct op_report *report, FILE *out)
{
	write_start(report, out);
	write_setup(report->profile, out);
	write_outline(report, out);
	write_symbol_table(report, out);
	if (report->has_details)
		write_details(report, out);
	fputs("</profile>\n", out);
	return NULL;
}

const struct op_writer_ops op_xml_writer = {
	.name = "xml", .title = "XML", .only_view = OP_VIEW_OUTLINE, .write = write_xml
};
