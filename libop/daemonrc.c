#include "libop/daemonrc.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "libutil/file.h"

#define SIZE_LIMIT OP_MIB
#define EVENT_KEY "CHOSEN_EVENTS"

static const struct {
	const char *key;
	enum op_setting setting;
} setting_keys[] = {
	{ "SESSION_DIR", OP_SET_SESSION_DIR },
	{ "VMLINUX", OP_SET_VMLINUX },
	{ "IMAGE_FILTER", OP_SET_IMAGE },
	{ "BUF_SIZE", OP_SET_BUFFER_SIZE },
	{ "BUF_WATERSHED", OP_SET_BUFFER_WATERSHED },
	{ "CPU_BUF_SIZE", OP_SET_CPU_BUFFER_SIZE },
	{ "CALLGRAPH", OP_SET_CALLGRAPH },
	{ "KERNEL_RANGE", OP_SET_KERNEL_RANGE },
	{ "KEEP", OP_SET_KEEP },
	{ "SOURCE", OP_SET_SOURCE },
	{ "STACK_BYTES", OP_SET_STACK_BYTES },
	{ "OFF_CPU", OP_SET_OFF_CPU },
};

// In the order of enum op_separation.
static const char *const separation_keys[] = { "SEPARATE_LIB", "SEPARATE_KERNEL", "SEPARATE_THREAD",
					       "SEPARATE_CPU" };

// The original saved these on every machine. They are taken only while they say "off".
static const char *const foreign_keys[] = { "XENIMAGE", "XEN_RANGE", "S390_HW_SAMPLER_BUFSIZE" };

struct parser {
	struct op_settings *settings;
	const char *events[OP_MAX_EVENTS];
	uint64_t announced_events;
	bool has_announced;
};

const char *op_config_dir_or(const char *usual)
{
	const char *dir = getenv("OPROFILE_CONFIG_DIR");
	return dir && *dir ? dir : usual;
}

const char *op_config_dir(void)
{
	return op_config_dir_or("/root/.oprofile");
}

char *op_config_path(const char *name)
{
	return op_format("%s/%s", op_config_dir(), name);
}

// As in a shell, a # after white space starts a comment.
static char *find_comment(const char *value)
{
	const char *at = value + !!*value;
	while ((at = strchr(at, '#')) && !isspace((unsigned char)at[-1]))
		at++;
	return (char *)at;
}

// Or the start of the value, if it is not quoted.
static const char *find_closing_quote(const char *value)
{
	if (*value != '"' && *value != '\'')
		return value;
	for (const char *at = value + 1; *at; at++) {
		if (*at == *value)
			return at;
		at += *value == '"' && at[0] == '\\' && at[1];
	}
	return value;
}

static char *drop_comment(char *value)
{
	// Within quotes it does not.
	char *comment = find_comment(find_closing_quote(value));
	if (comment)
		*comment = 0;
	return op_trim(value);
}

// Within double quotes, a backslash escapes the next character; \n and \r are line ends.
static char *unquote(char *value)
{
	size_t length = strlen(value);
	if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
		return value;
	bool has_escapes = *value == '"';
	value[length - 1] = 0;
	char *out = value;
	for (const char *in = value + 1; *in; in++) {
		bool escaped = has_escapes && in[0] == '\\' && in[1];
		in += escaped;
		*out++ = (char)(escaped && *in == 'n' ? '\n' : escaped && *in == 'r' ? '\r' : *in);
	}
	*out = 0;
	return value;
}

static void format_text(struct op_buffer *out, const char *key, const char *value)
{
	size_t length = strlen(value);
	if (!length || !(strpbrk(value, "\r\n") || find_comment(value) || strchr("\"'", *value) ||
			 isspace((unsigned char)value[length - 1]))) {
		op_buffer_printf(out, "%s=%s\n", key, value);
		return;
	}
	op_buffer_printf(out, "%s=\"", key);
	for (; *value; value++)
		op_buffer_printf(out, "%s%c", strchr("\r\n\"\\", *value) ? "\\" : "",
				 *value == '\n' ? 'n' :
				 *value == '\r' ? 'r' :
						  *value);
	op_buffer_printf(out, "\"\n");
}

static struct op_error *take_event(struct parser *parser, const char *number, const char *value)
{
	uint64_t index;
	OP_TRY(op_parse_number("the event's number", number, 0, OP_MAX_EVENTS - 1, &index));
	struct op_event_specs checked = { 0 };
	OP_TRY(op_event_specs_add(&checked, value));
	parser->events[index] = value;
	return NULL;
}

static struct op_error *take_separation(struct op_settings *settings, size_t bit, const char *value)
{
	uint64_t on = 0;
	if (*value)
		OP_TRY(op_parse_number(separation_keys[bit], value, 0, 1, &on));
	settings->separation = (settings->separation & ~(1U << bit)) | on << bit;
	return NULL;
}

static struct op_error *take_pair(struct parser *parser, const char *key, const char *value)
{
	for (size_t i = 0; i < OP_COUNT(setting_keys); i++)
		if (strcasecmp(key, setting_keys[i].key) == 0)
			return *value ? op_settings_restore(parser->settings,
							    setting_keys[i].setting, value) :
					NULL;
	for (size_t i = 0; i < OP_COUNT(separation_keys); i++)
		if (strcasecmp(key, separation_keys[i]) == 0)
			return take_separation(parser->settings, i, value);
	if (strncasecmp(key, EVENT_KEY "_", sizeof(EVENT_KEY)) == 0)
		return take_event(parser, key + sizeof(EVENT_KEY), value);
	if (strcasecmp(key, "NR_CHOSEN") == 0) {
		parser->has_announced = true;
		return op_parse_number("NR_CHOSEN", value, 0, OP_MAX_EVENTS,
				       &parser->announced_events);
	}
	for (size_t i = 0; i < OP_COUNT(foreign_keys); i++) {
		if (strcasecmp(key, foreign_keys[i]) != 0)
			continue;
		if (!*value || strcasecmp(value, "none") == 0 || strcmp(value, "0") == 0)
			return NULL;
		return op_error_new(ENOTSUP, "%s has no meaning on this machine", key);
	}
	return op_error_new(EINVAL, "there is no setting %s", key);
}

static struct op_error *take_line(struct parser *parser, char *line)
{
	if (!*line || *line == '#')
		return NULL;
	char *equals = strchr(line, '=');
	if (!equals)
		return op_error_new(EINVAL, "\"%.80s\" is not KEY=value", line);
	*equals = 0;
	return take_pair(parser, op_trim(line), unquote(drop_comment(op_trim(equals + 1))));
}

static struct op_error *add_events(const struct parser *parser)
{
	size_t found = 0;
	for (size_t i = 0; i < OP_MAX_EVENTS; i++) {
		if (parser->events[i])
			OP_TRY(op_event_specs_add(&parser->settings->events, parser->events[i]));
		found += parser->events[i] != NULL;
	}
	if (parser->has_announced && parser->announced_events != found)
		return op_error_advise(op_error_new(EINVAL,
						    "NR_CHOSEN is %" PRIu64 ", but %zu " EVENT_KEY
						    " lines are there",
						    parser->announced_events, found),
				       "Make them agree, or delete the NR_CHOSEN line.");
	return NULL;
}

struct op_error *op_daemonrc_parse(const char *name, const char *text, struct op_settings *settings)
{
	OP_AUTO_FREE char *copy = strdup(text + op_byte_order_mark_size(text));
	OP_TRY_ALLOC(copy);
	struct parser parser = { .settings = settings };
	OP_AUTO(op_error) *first = NULL;
	char *rest = copy;
	for (size_t number = 1; rest; number++) {
		bool ends_in_crlf = op_starts_with(rest + strcspn(rest, "\r\n"), "\r\n");
		struct op_error *err =
			take_line(&parser, op_trim(strsep(&rest, ends_in_crlf ? "\n" : "\r\n")));
		if (first)
			op_error_free(err);
		else
			first = op_error_within(err, "%s, line %zu", name, number);
	}
	OP_TRY(op_error_advise(OP_TAKE(first), "Correct or delete that line."));
	if (settings->separation & OP_SEPARATE_KERNEL)
		settings->separation |= OP_SEPARATE_LIB;
	return op_error_within(add_events(&parser), "%s", name);
}

static void format_images(const struct op_strings *images, struct op_buffer *out)
{
	OP_SCOPED(op_buffer) list = { 0 };
	OP_VECTOR_FOR_EACH(image, &images->list) {
		OP_AUTO_FREE char *item = op_escape_commas(*image);
		list.failed |= !item;
		op_buffer_printf(&list, "%s%s", list.size ? "," : "", item ? item : "");
	}
	out->failed |= list.failed;
	format_text(out, "IMAGE_FILTER", op_buffer_text(&list));
}

void op_daemonrc_format(const struct op_settings *settings, struct op_buffer *out)
{
	format_text(out, "SESSION_DIR", op_settings_session_dir(settings));
	for (size_t i = 0; i < settings->events.count; i++) {
		op_buffer_printf(out, EVENT_KEY "_%zu=", i);
		op_event_spec_format(&settings->events.items[i], out);
		op_buffer_printf(out, "\n");
	}
	op_buffer_printf(out, "NR_CHOSEN=%zu\n", settings->events.count);
	for (size_t i = 0; i < OP_COUNT(separation_keys); i++)
		op_buffer_printf(out, "%s=%u\n", separation_keys[i], settings->separation >> i & 1);
	format_text(out, "VMLINUX", settings->vmlinux ? settings->vmlinux : "none");
	format_images(&settings->images, out);
	if (settings->buffer_size)
		op_buffer_printf(out, "BUF_SIZE=%" PRIu64 "\n", settings->buffer_size);
	if (settings->buffer_watershed)
		op_buffer_printf(out, "BUF_WATERSHED=%" PRIu64 "\n", settings->buffer_watershed);
	op_buffer_printf(out, "CPU_BUF_SIZE=%" PRIu64 "\n", settings->cpu_buffer_size);
	if (settings->callers == OP_ALL_CALLERS)
		op_buffer_printf(out, "CALLGRAPH=all\n");
	else
		op_buffer_printf(out, "CALLGRAPH=%" PRIu32 "\n", settings->callers);
	if (settings->kernel_end)
		op_buffer_printf(out, "KERNEL_RANGE=%" PRIx64 ",%" PRIx64 "\n",
				 settings->kernel_start, settings->kernel_end);
	op_buffer_printf(out, "XENIMAGE=none\n");
	if (settings->keep.size || settings->keep.age)
		op_buffer_printf(out, "KEEP=%s\n", op_keep_text(settings->keep).text);
	if (settings->source != OP_SOURCE_AUTO)
		op_buffer_printf(out, "SOURCE=%s\n", op_source_choice_name(settings->source));
	if (settings->stack_bytes)
		op_buffer_printf(out, "STACK_BYTES=%" PRIu32 "\n", settings->stack_bytes);
	if (settings->off_cpu)
		op_buffer_printf(out, "OFF_CPU=1\n");
}

struct op_error *op_daemonrc_read(const char *path, struct op_settings *settings, bool *exists)
{
	OP_SCOPED(op_buffer) text = { 0 };
	OP_AUTO(op_error) *err = op_read_file(AT_FDCWD, path, SIZE_LIMIT, &text);
	*exists = !err || err->code != ENOENT;
	if (!*exists)
		return NULL;
	if (err)
		return op_error_advise(
			OP_TAKE(err),
			"Remove it, or set OPROFILE_CONFIG_DIR to another directory.");
	if (strlen(op_buffer_text(&text)) != text.size)
		return op_error_advise(op_error_new(EINVAL, "%s holds NUL bytes", path),
				       "Save it as UTF-8 text, or remove it.");
	return op_daemonrc_parse(path, op_buffer_text(&text), settings);
}

struct op_error *op_daemonrc_load(const char *name, struct op_settings *settings, bool *exists)
{
	OP_AUTO_FREE char *path = op_config_path(name);
	OP_TRY_ALLOC(path);
	return op_daemonrc_read(path, settings, exists);
}

struct op_error *op_daemonrc_save(const char *name, const struct op_settings *settings)
{
	OP_SCOPED(op_buffer) text = { 0 };
	op_daemonrc_format(settings, &text);
	OP_AUTO_FREE char *path = op_config_path(name);
	OP_TRY_ALLOC(path && !text.failed);
	struct op_error *err = op_make_directories(op_config_dir(), 0755);
	if (!err)
		err = op_replace_file(path, text.data, text.size, 0644);
	return op_error_advise(err, "Set OPROFILE_CONFIG_DIR to a directory that can be written.");
}
