// ophelp: lists events, and answers scripts' questions about them.
#include "libutil/cli.h"
#include "utils/help/listing.h"
#include "utils/help/questions.h"

#define PROGRAM "ophelp"

enum {
	CPU_TYPE = 1,
	CALLGRAPH,
	IGNORE_COUNT,
	// The rest exclude one another.
	GET_CPU_TYPE,
	GET_DEFAULT_EVENT,
	XML,
	// The rest take events.
	CHECK_EVENTS,
	UNIT_MASK,
	EXTRA_MASK,
};

static const struct poptOption options[] = {
	{ "cpu-type", 'c', POPT_ARG_STRING, NULL, CPU_TYPE,
	  "answer for this CPU, such as i386/core_2", "TYPE" },
	{ "get-cpu-type", 'r', POPT_ARG_NONE, NULL, GET_CPU_TYPE, "show the CPU type's name",
	  NULL },
	{ "get-default-event", 'd', POPT_ARG_NONE, NULL, GET_DEFAULT_EVENT,
	  "show the default event", NULL },
	{ "check-events", 'e', POPT_ARG_NONE, NULL, CHECK_EVENTS,
	  "check the events, and show a counter for each", NULL },
	{ "callgraph", 0, POPT_ARG_STRING, NULL, CALLGRAPH,
	  "check them for call graphs of this depth", "N|all" },
	{ "ignore-count", 'i', POPT_ARG_NONE, NULL, IGNORE_COUNT,
	  "the events have no count field, as for ocount", NULL },
	{ "unit-mask", 'u', POPT_ARG_NONE, NULL, UNIT_MASK, "show the event's unit mask", NULL },
	{ "extra-mask", 'E', POPT_ARG_NONE, NULL, EXTRA_MASK,
	  "show the other bits that its mask sets", NULL },
	{ "xml", 'X', POPT_ARG_NONE, NULL, XML, "list the events as XML", NULL },
	OP_CLI_COMMON_OPTIONS('?', 0),
	POPT_TABLEEND
};

struct request {
	const struct poptOption *action;
	char *cpu_type;
	struct op_question question;
};

static void request_release(struct request *request)
{
	free(request->cpu_type);
}

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct request *request = context;
	uint64_t depth = 1;
	switch (option->val) {
	case CPU_TYPE:
		return op_set_string(&request->cpu_type, value) ? NULL : &op_out_of_memory;
	case CALLGRAPH:
		if (strcasecmp(value, "all") != 0)
			OP_TRY(op_parse_number("the call graph's depth", value, 0, UINT32_MAX,
					       &depth));
		request->question.with_stacks = depth;
		return NULL;
	case IGNORE_COUNT:
		request->question.specs.lack_count = true;
		return NULL;
	default:
		if (request->action && request->action != option)
			return op_error_advise(op_error_new(EINVAL, "--%s cannot go with --%s",
							    option->longName,
							    request->action->longName),
					       "Run ophelp once for each.");
		request->action = option;
		return NULL;
	}
}

static struct op_error *take_events(struct request *request, int action,
				    const struct op_strings *words)
{
	struct op_event_specs *specs = &request->question.specs;
	if (words->list.count && action && action < CHECK_EVENTS)
		return op_error_advise(
			op_error_new(EINVAL, "--%s takes no event", request->action->longName),
			"Leave out %s.", words->list.items[0]);
	OP_VECTOR_FOR_EACH(word, &words->list)
		OP_TRY(op_event_specs_add(specs, *word));
	bool needs_one = action > CHECK_EVENTS || (!action && words->list.count);
	if ((needs_one && specs->count != 1) || (action == CHECK_EVENTS && !words->list.count))
		return op_error_advise(
			op_error_new(EINVAL, "that takes %s, and %zu were given",
				     needs_one ? "one event" : "some events", specs->count),
			"Give one, as in " OP_TIMER_NAME ":500000. ophelp alone lists them.");
	return NULL;
}

static struct op_error *run(struct request *request, const struct op_strings *words)
{
	int action = request->action ? request->action->val : 0;
	const struct op_question *question = &request->question;
	OP_TRY(take_events(request, action, words));
	if (request->cpu_type)
		OP_TRY(op_catalog_set_cpu_type(question->catalog, op_trim(request->cpu_type)));
	OP_SCOPED(op_listing) listing = { 0 };
	switch (action) {
	case GET_CPU_TYPE:
		OP_TRY(op_listing_describe_cpu(&listing, question->catalog));
		puts(listing.cpu_name);
		return NULL;
	case GET_DEFAULT_EVENT:
		return op_tell_default_event(question);
	case CHECK_EVENTS:
		return op_tell_counters(question);
	case UNIT_MASK:
		return op_tell_unit_mask(question);
	case EXTRA_MASK:
		return op_tell_extra_mask(question);
	default:
		if (question->specs.count)
			return op_tell_code(question);
		OP_TRY(op_listing_build(&listing, question->catalog));
		(action == XML ? op_listing_write_xml : op_listing_write_text)(&listing, stdout);
		return NULL;
	}
}

int main(int argc, const char **argv)
{
	struct op_notices notices = op_cli_notices(PROGRAM);
	OP_SCOPED(op_catalog) catalog = { 0 };
	OP_SCOPED(request) request = {
		.question = { .catalog = &catalog, .notices = &notices, .out = stdout }
	};
	OP_SCOPED(op_cli) cli = { .program = PROGRAM,
				  .synopsis = "[OPTION...] [EVENT...]",
				  .options = options,
				  .take = take_option,
				  .context = &request };
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	if (!err && !cli.answered)
		err = op_error_advise(run(&request, &cli.operands),
				      "With no event, ophelp lists those that work.");
	return op_cli_finish(PROGRAM, err);
}
