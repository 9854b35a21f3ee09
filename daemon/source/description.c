#include "daemon/source/description.h"

#include "daemon/source/live_maps.h"
#include "daemon/source/live_tasks.h"
#include "libutil/text.h"

OP_DEFINE_VECTOR(records, struct op_record)

struct description {
	struct op_errand errand;
	struct op_sink sink;
	uint32_t mapper;
	struct records records;
	struct op_strings strings;
	struct op_error *err;
};

static struct description *description_of(struct op_errand *errand)
{
	return OP_CONTAINER(errand, struct description, errand);
}

static struct op_error *keep(struct op_sink *sink, const struct op_record *record)
{
	struct description *description = OP_CONTAINER(sink, struct description, sink);
	struct op_record copy = *record;
	const char **text = copy.type == OP_RECORD_MAPPING ? &copy.mapping.path : &copy.name;
	if (copy.type != OP_RECORD_FORK)
		OP_TRY_ALLOC(*text = op_strings_keep(&description->strings, *text));
	OP_TRY_ALLOC(records_push(&description->records, copy));
	return NULL;
}

static void read_process(struct op_errand *errand)
{
	struct description *description = description_of(errand);
	struct op_sink *sink = &description->sink;
	description->err =
		description->mapper ?
			op_live_describe_mappings(errand->pid, description->mapper, sink) :
			op_live_describe_process(errand->pid, sink);
}

static void free_description(struct op_errand *errand)
{
	struct description *description = description_of(errand);
	records_release(&description->records);
	op_strings_release(&description->strings);
	op_error_free(description->err);
	free(description);
}

static struct op_error *pass_on(struct description *description, struct op_sink *sink)
{
	OP_TRY(OP_TAKE(description->err));
	OP_VECTOR_FOR_EACH(record, &description->records)
		OP_TRY(sink->take(sink, record));
	return NULL;
}

struct op_error *op_describe(struct op_scout *scout, struct op_inquiry inquiry,
			     struct op_sink *sink, bool *was_read)
{
	struct description *description = malloc(sizeof(*description));
	OP_TRY_ALLOC(description);
	*description = (struct description){
		.errand = { read_process, free_description, inquiry.pid, inquiry.uid,
			    inquiry.price },
		.sink.take = keep,
		.mapper = inquiry.mapper,
	};
	struct op_errand *errand = &description->errand;
	OP_TRY(op_scout_send(scout, &errand));
	*was_read = errand;
	if (!errand)
		return NULL;
	struct op_error *err = pass_on(description, sink);
	free_description(errand);
	return err;
}
