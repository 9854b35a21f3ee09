#include "utils/start/work/choices.h"

#include "libdb/access.h"
#include "libdb/layout.h"
#include "libutil/file.h"
#include "utils/help/listing.h"

uint64_t op_key_of_choice(const char *name, const char *mask)
{
	return op_hash_pair(op_hash_string(name),
			    op_hash_string(op_is_default_mask(mask) ? "" : mask));
}

static void add_choice(struct op_buffer *out, uint64_t key, const char *label, const char *text,
		       const char *value)
{
	op_sheet_add(out, (struct op_sheet_row){ .kind = OP_SHEET_CHOICE,
						 .key = key,
						 .label = label,
						 .text = text,
						 .value = value });
}

static struct op_error *add_event(struct op_buffer *out, const struct op_listed_event *event)
{
	add_choice(out, op_key_of_choice(event->name, ""), event->name, event->description,
		   event->name);
	OP_VECTOR_FOR_EACH(mask, &event->masks) {
		OP_AUTO_FREE char *label = op_format("  %s", mask->name);
		OP_AUTO_FREE char *spec = op_format("%s::%s", event->name, mask->name);
		OP_TRY_ALLOC(label && spec);
		add_choice(out, op_key_of_choice(event->name, mask->name), label, mask->description,
			   spec);
	}
	return NULL;
}

struct op_error *op_list_events(const void *question OP_UNUSED, const struct op_notices *notices,
				struct op_buffer *out)
{
	OP_SCOPED(op_catalog) catalog = { 0 };
	OP_SCOPED(op_listing) listing = { 0 };
	OP_TRY(op_listing_build(&listing, &catalog));
	op_notify(notices, "%s", listing.advice);
	OP_AUTO_FREE char *heading = op_format("Events of \"%s\"", listing.cpu_name);
	op_sheet_begin(out, &(struct op_sheet_facts){ 0 });
	op_sheet_add_heading(out, heading);
	OP_VECTOR_FOR_EACH(event, &listing.events)
		if (!event->is_only_counted)
			OP_TRY(add_event(out, event));
	return NULL;
}

struct op_error *op_list_sessions(const void *question, const struct op_notices *notices OP_UNUSED,
				  struct op_buffer *out)
{
	OP_AUTO_FREE char *samples = op_format(
		"%s/" OP_SAMPLES_DIR, ((const struct op_question *)question)->options.session_dir);
	OP_TRY_ALLOC(samples);
	OP_SCOPED(op_strings) names = { 0 };
	OP_TRY(op_error_advise(op_advise_on_access(op_list_directory(AT_FDCWD, samples, &names)),
			       "Record something first."));
	op_sheet_begin(out, &(struct op_sheet_facts){ 0 });
	add_choice(out, 0, OP_CURRENT_SESSION, "", OP_CURRENT_SESSION);
	OP_VECTOR_FOR_EACH(name, &names.list) {
		OP_AUTO_FREE char *path = op_format("%s/%s", samples, *name);
		struct stat status;
		OP_TRY_ALLOC(path);
		if (**name != '.' && strcmp(*name, OP_CURRENT_SESSION) != 0 &&
		    stat(path, &status) == 0 && S_ISDIR(status.st_mode))
			add_choice(out, 0, *name, op_date_of(op_nanoseconds(status.st_mtim)).text,
				   *name);
	}
	return NULL;
}
