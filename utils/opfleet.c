// opfleet: sends each host's samples to ClickHouse, and asks about them all.
#include "libop/always_on.h"
#include "libop/quantity.h"
#include "libutil/cli.h"
#include "utils/fleet/questions.h"
#include "utils/fleet/schema.h"
#include "utils/fleet/send.h"
#include "utils/fleet/sql.h"

#define PROGRAM "opfleet"
#define USUAL_NAME "oprofile"
#define USUAL_LIMIT 20
#define SENDERS_PATIENCE (10 * OP_MINUTE)

enum action {
	SCHEMA,
	CREATE,
	SEND,
	TOP,
	HOSTS,
	CHANGE,
	FOLDED
};
static const char *const action_names[] = { "schema", "create", "send",	  "top",
					    "hosts",  "change", "folded", NULL };

enum option_key {
	OPTION_SERVER = 1,
	OPTION_DATABASE,
	OPTION_CLUSTER,
	OPTION_SESSION_DIR,
	OPTION_HOST,
	OPTION_APPLICATION,
	OPTION_LIMIT,
	OPTION_AGAINST,
	OPTION_VERBOSE,
};

static const struct poptOption options[] = {
	{ "server", 0, POPT_ARG_STRING, NULL, OPTION_SERVER,
	  "ClickHouse's HTTP interface, in place of $" OP_SERVER_VARIABLE, "URL" },
	{ "database", 0, POPT_ARG_STRING, NULL, OPTION_DATABASE, "in place of " USUAL_NAME,
	  "NAME" },
	{ "cluster", 0, POPT_ARG_STRING, NULL, OPTION_CLUSTER,
	  "schema, create: the shards, in place of " USUAL_NAME, "NAME" },
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_SESSION_DIR,
	  "send: these samples, in place of the service's", "DIR" },
	{ "host", 0, POPT_ARG_STRING, NULL, OPTION_HOST, "ask about only these hosts", "PATTERNS" },
	{ "application", 0, POPT_ARG_STRING, NULL, OPTION_APPLICATION,
	  "ask about only these programs", "PATTERNS" },
	{ "limit", 0, POPT_ARG_STRING, NULL, OPTION_LIMIT, "rows of a table, in place of 20", "N" },
	{ "against", 0, POPT_ARG_STRING, NULL, OPTION_AGAINST,
	  "change: compare with this much earlier, in place of 7d", "AGE" },
	{ "verbose", 'V', POPT_ARG_NONE, NULL, OPTION_VERBOSE, "show the SQL on stderr", NULL },
	OP_CLI_COMMON_OPTIONS('?', 0),
	POPT_TABLEEND
};

#define BIT(index) (1U << (index))
#define TO_CONNECT (BIT(OPTION_SERVER) | BIT(OPTION_DATABASE) | BIT(OPTION_VERBOSE))
#define TO_ASK (TO_CONNECT | BIT(OPTION_HOST) | BIT(OPTION_APPLICATION))
#define TAGS_TO_ASK                                                                     \
	(BIT(OP_TAG_SINCE) | BIT(OP_TAG_UNTIL) | BIT(OP_TAG_EVENT) | BIT(OP_TAG_COMM) | \
	 BIT(OP_TAG_CGROUP) | BIT(OP_TAG_UNDER) | BIT(OP_TAG_NOT_UNDER))

static const struct {
	unsigned int options, tags;
	struct op_error *(*ask)(const struct op_fleet_question *question);
} actions[] = {
	[SCHEMA] = { BIT(OPTION_DATABASE) | BIT(OPTION_CLUSTER), 0, NULL },
	[CREATE] = { TO_CONNECT | BIT(OPTION_CLUSTER), 0, NULL },
	[SEND] = { TO_CONNECT | BIT(OPTION_SESSION_DIR), BIT(OP_TAG_SESSION), NULL },
	[TOP] = { TO_ASK | BIT(OPTION_LIMIT), TAGS_TO_ASK, op_fleet_top },
	[HOSTS] = { TO_ASK | BIT(OPTION_LIMIT), TAGS_TO_ASK, op_fleet_hosts },
	[CHANGE] = { TO_ASK | BIT(OPTION_LIMIT) | BIT(OPTION_AGAINST), TAGS_TO_ASK,
		     op_fleet_change },
	[FOLDED] = { TO_ASK, TAGS_TO_ASK, op_fleet_folded },
};

struct choices {
	unsigned int action, given; // A bit for each option.
	char *server, *database, *cluster, *session_dir;
	struct op_spec spec;
	struct op_fleet_filter filter;
	struct op_fleet_question question;
};

static void choices_release(struct choices *choices)
{
	free(choices->server);
	free(choices->database);
	free(choices->cluster);
	free(choices->session_dir);
	op_spec_release(&choices->spec);
	op_strings_release(&choices->filter.hosts);
	op_strings_release(&choices->filter.applications);
}

static struct op_error *add_patterns(struct op_strings *patterns, const char *option,
				     const char *list)
{
	size_t count = patterns->list.count;
	OP_TRY_ALLOC(op_strings_split(patterns, list));
	if (patterns->list.count > count)
		return NULL;
	return op_error_advise(op_error_new(EINVAL, "--%s has no value", option),
			       "Give a comma list of names, in which * and ? are wild.");
}

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct choices *choices = context;
	uint64_t *against = &choices->question.against;
	choices->given |= BIT(option->val);
	switch (option->val) {
	case OPTION_SERVER:
		OP_TRY_ALLOC(op_set_string(&choices->server, value));
		return NULL;
	case OPTION_DATABASE:
		OP_TRY_ALLOC(op_set_string(&choices->database, value));
		return op_sql_check_identifier("--database", value);
	case OPTION_CLUSTER:
		OP_TRY_ALLOC(op_set_string(&choices->cluster, value));
		return NULL;
	case OPTION_SESSION_DIR:
		OP_TRY_ALLOC(op_set_string(&choices->session_dir, value));
		return NULL;
	case OPTION_HOST:
		return add_patterns(&choices->filter.hosts, option->longName, value);
	case OPTION_APPLICATION:
		return add_patterns(&choices->filter.applications, option->longName, value);
	case OPTION_LIMIT:
		return op_parse_number("--limit", value, 1, UINT32_MAX, &choices->question.limit);
	case OPTION_AGAINST:
		if (op_parse_duration(value, against) && *against && *against % OP_MINUTE == 0)
			return NULL;
		return op_error_advise(
			op_error_new(EINVAL, "--against cannot be \"%s\"", value),
			"Give whole minutes or more, with the unit, as in --against=1d.");
	default:
		return NULL;
	}
}

static struct op_error *refuse_strangers(const struct choices *choices)
{
	const char *name = action_names[choices->action];
	unsigned int strange = choices->given & ~actions[choices->action].options;
	for (const struct poptOption *option = options; option->val <= OPTION_VERBOSE; option++)
		if (strange & BIT(option->val))
			return op_error_advise(
				op_error_new(EINVAL, "%s takes no --%s", name, option->longName),
				"Leave it out.");
	for (enum op_tag tag = 0; tag < OP_TAGS; tag++)
		if (choices->spec.terms[tag].count && !(actions[choices->action].tags & BIT(tag)))
			return op_error_advise(op_error_new(EINVAL, "%s takes no %s%s", name,
							    op_tag_prefix(tag),
							    choices->spec.terms[tag].items[0].text),
					       actions[choices->action].ask ?
						       "Select with --host, --application, since:, "
						       "until:, event:, "
						       "comm:, cgroup:, under: and not-under:." :
						       "Leave it out. See: man " PROGRAM);
	return NULL;
}

static struct op_error *take_operands(struct choices *choices, const struct op_string_vector *words)
{
	size_t taken = 0;
	if (!words->count)
		return op_error_advise(
			op_error_new(EINVAL, "there is nothing to do"),
			"Give one of: schema, create, send, top, hosts, change, folded.");
	OP_TRY(op_parse_word("the action", words->items[taken++], action_names, &choices->action));
	if (choices->action == HOSTS) {
		if (words->count == taken)
			return op_error_advise(op_error_new(EINVAL, "hosts needs a function"),
					       "Give its name, as in: opfleet hosts memcpy");
		choices->question.function = words->items[taken++];
	}
	size_t left = words->count - taken;
	OP_TRY(op_spec_parse(&choices->spec,
			     &(struct op_strings){ { words->items + taken, left, left } }));
	return refuse_strangers(choices);
}

static struct op_error *connect_to(const struct choices *choices, const char *database,
				   const struct op_notices *tracer, struct op_fleet_server **ret)
{
	struct op_fleet_address address = {
		.url = choices->server ? choices->server : getenv(OP_SERVER_VARIABLE),
		.password = getenv(OP_PASSWORD_VARIABLE),
		.database = choices->action == CREATE ? NULL : database,
		.patience = choices->action == SEND ? SENDERS_PATIENCE : 0,
		.trace = choices->given & BIT(OPTION_VERBOSE) ? tracer : NULL,
	};
	if (!address.url || !*address.url)
		return op_error_advise(op_error_new(EDESTADDRREQ, "no server is named"),
				       "Give --server=http://HOST:8123, or set " OP_SERVER_VARIABLE
				       ".");
	return op_fleet_connect(&address, ret);
}

// With no server, it is printed.
static struct op_error *make_schema(const struct choices *choices, const char *database,
				    struct op_fleet_server *server)
{
	OP_SCOPED(op_strings) statements = { 0 };
	OP_TRY(op_fleet_schema(database, choices->cluster ? choices->cluster : USUAL_NAME,
			       &statements));
	OP_VECTOR_FOR_EACH(statement, &statements.list) {
		OP_SCOPED(op_buffer) sql = { 0 };
		op_buffer_printf(&sql, "%s", *statement);
		if (server)
			OP_TRY(op_fleet_run(server, &sql, NULL));
		else
			printf("%s;\n\n", *statement);
	}
	return NULL;
}

// Unlike a report, it never takes whichever session it finds: what is sent cannot be called back.
static struct op_error *send_session(const struct choices *choices, struct op_fleet_server *server,
				     const struct op_notices *notices)
{
	OP_SCOPED(op_settings) settings = { 0 };
	if (choices->session_dir)
		return op_fleet_send(server, choices->session_dir, &choices->spec, notices);
	OP_TRY(op_always_on_load(&settings));
	if (access(settings.session_dir, F_OK) && errno == ENOENT)
		return op_error_advise(
			op_error_new(ENOENT, "there is no history in %s", settings.session_dir),
			"Record one with `systemctl enable --now oprofile`, or give "
			"--session-dir.");
	return op_fleet_send(server, settings.session_dir, &choices->spec, notices);
}

static struct op_error *act(struct choices *choices, const struct op_notices *notices)
{
	const char *database = choices->database ? choices->database : USUAL_NAME;
	OP_AUTO(op_fleet_server) *server = NULL;
	if (choices->action != SCHEMA)
		OP_TRY(connect_to(choices, database, notices, &server));
	if (choices->action == SCHEMA || choices->action == CREATE)
		return make_schema(choices, database, server);
	if (choices->action == SEND)
		return send_session(choices, server, notices);
	struct op_fleet_question question = choices->question;
	question.server = server;
	question.notices = notices;
	return actions[choices->action].ask(&question);
}

int main(int argc, const char **argv)
{
	struct op_notices notices = OP_NOTICES_WITH_PROGRESS(NULL);
	OP_SCOPED(choices) choices = { .filter.spec = &choices.spec,
				       .question = { .filter = &choices.filter,
						     .limit = USUAL_LIMIT,
						     .against = 7 * OP_DAY,
						     .out = stdout } };
	OP_SCOPED(op_cli) cli = {
		.program = PROGRAM,
		.synopsis = "[OPTION...] schema | create | send | "
			    "top|hosts FUNCTION|change|folded [PROFILE SPEC...]",
		.options = options,
		.take = take_option,
		.context = &choices,
	};
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	if (!err && !cli.answered && !(err = take_operands(&choices, &cli.operands.list)))
		err = act(&choices, &notices);
	return op_cli_finish(PROGRAM, err);
}
