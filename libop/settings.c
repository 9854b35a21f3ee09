#include "libop/settings.h"

#include <strings.h>

#include "libutil/file.h"

#define MOST_CALLERS 65535

void op_settings_release(struct op_settings *settings)
{
	free(settings->session_dir);
	free(settings->vmlinux);
	op_strings_release(&settings->images);
	*settings = (struct op_settings){ 0 };
}

const char *op_settings_session_dir(const struct op_settings *settings)
{
	return settings->session_dir ? settings->session_dir : OP_DEFAULT_SESSION_DIR;
}

uint32_t op_settings_stack_bytes(const struct op_settings *settings)
{
	return settings->stack_bytes ? settings->stack_bytes : OP_DEFAULT_STACK_BYTES;
}

static const char *const source_names[] = { "auto", "driver", "perf", NULL };
static const char *const no_and_yes[] = { "no", "yes", "0", "1", "off", "on", NULL };

const char *op_source_choice_name(enum op_source_choice choice)
{
	return source_names[choice];
}

struct op_error *op_parse_word(const char *what, const char *text, const char *const *words,
			       unsigned int *ret)
{
	OP_SCOPED(op_buffer) known = { 0 };
	for (*ret = 0; words[*ret]; ++*ret) {
		if (strcasecmp(words[*ret], text) == 0)
			return NULL;
		op_buffer_printf(&known, "%s%s", *ret ? ", " : "", words[*ret]);
	}
	return op_error_advise(op_error_new(EINVAL, "%s cannot be \"%s\"", what, text),
			       "Choose from: %s.", op_buffer_text(&known));
}

struct op_error *op_parse_word_list(const char *what, const char *list, const char *const *words,
				    unsigned int *ret)
{
	OP_SCOPED(op_strings) items = { 0 };
	OP_TRY_ALLOC(op_strings_split(&items, list));
	unsigned int index;
	if (!items.list.count)
		return op_parse_word(what, list, words, &index);
	*ret = 0;
	OP_VECTOR_FOR_EACH(item, &items.list) {
		OP_TRY(op_parse_word(what, *item, words, &index));
		*ret |= 1U << index;
	}
	return NULL;
}

struct op_error *op_parse_separation(const char *list, unsigned int *ret)
{
	// The first four are in the order of enum op_separation.
	static const char *const words[] = { "lib",	"kernel", "thread", "cpu",
					     "library", "all",	  "none",   NULL };
	const unsigned int every = 15, library = 1U << 4, all = 1U << 5;
	unsigned int named = 0;
	OP_TRY(op_parse_word_list("the separation", list, words, &named));
	*ret = named & all ? every : named & every;
	if (named & (library | OP_SEPARATE_KERNEL))
		*ret |= OP_SEPARATE_LIB;
	return NULL;
}

static struct op_error *set_path(const char *what, const char *value, char **place)
{
	if (!*value)
		return op_error_advise(op_error_new(EINVAL, "%s is empty", what), "Give a path.");
	char *path = op_absolute_path(value);
	if (!path)
		return op_error_advise(op_error_errno("cannot resolve %s", value),
				       "Give an absolute path.");
	free(*place);
	*place = path;
	return NULL;
}

static bool is_file(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static struct op_error *set_images(struct op_settings *settings, const char *list, bool is_typed)
{
	op_strings_release(&settings->images);
	if (strcasecmp(list, "all") == 0)
		return NULL;
	OP_TRY_ALLOC(op_strings_split(&settings->images, list));
	OP_VECTOR_FOR_EACH(image, &settings->images.list)
		// A bare word that named no file where it was typed is a base name or a module.
		if (strchr(*image, '/') || (is_typed && is_file(*image)))
			OP_TRY(set_path("an image", *image, image));
	return NULL;
}

static struct op_error *set_callers(struct op_settings *settings, const char *value)
{
	uint64_t depth = OP_ALL_CALLERS;
	if (strcasecmp(value, "all") != 0 &&
	    (!op_parse_u64(value, 10, &depth) || depth > MOST_CALLERS))
		return op_error_advise(
			op_error_new(EINVAL, "the call-graph depth cannot be \"%s\"", value),
			"Give a number of callers up to %d, 0 for no call graphs, or `all`.",
			MOST_CALLERS);
	settings->callers = depth;
	return NULL;
}

static struct op_error *set_kernel_range(struct op_settings *settings, const char *value)
{
	OP_SCOPED(op_strings) ends = { 0 };
	OP_TRY_ALLOC(op_strings_split(&ends, value));
	if (ends.list.count == 2 && op_parse_u64(ends.list.items[0], 16, &settings->kernel_start) &&
	    op_parse_u64(ends.list.items[1], 16, &settings->kernel_end) &&
	    settings->kernel_start < settings->kernel_end)
		return NULL;
	return op_error_advise(op_error_new(EINVAL, "the kernel range cannot be \"%s\"", value),
			       "Give start,end in hex, as in ffffffff81000000,ffffffff82000000.");
}

struct op_error *op_settings_set(struct op_settings *settings, enum op_setting which,
				 const char *value)
{
	uint64_t number;
	unsigned int index;
	switch (which) {
	case OP_SET_SESSION_DIR:
		return set_path("the session directory", value, &settings->session_dir);
	case OP_SET_EVENT:
		if (strcasestr(value, OP_OFF_CPU_NAME))
			return op_error_advise(op_error_new(EINVAL, OP_OFF_CPU_NAME
							    " is timed, not sampled, so it is not "
							    "among the events to choose"),
					       "Give --off-cpu in its place.");
		return op_event_specs_add(&settings->events, value);
	case OP_SET_SEPARATE:
		return op_parse_separation(value, &settings->separation);
	case OP_SET_VMLINUX:
		if (strcasecmp(value, "none") != 0)
			return set_path("the vmlinux file", value, &settings->vmlinux);
		return op_settings_set(settings, OP_SET_NO_VMLINUX, NULL);
	case OP_SET_NO_VMLINUX:
		free(OP_TAKE(settings->vmlinux));
		return NULL;
	case OP_SET_IMAGE:
		return set_images(settings, value, true);
	case OP_SET_BUFFER_SIZE:
		return op_parse_number("the buffer size", value, 0, UINT32_MAX,
				       &settings->buffer_size);
	case OP_SET_BUFFER_WATERSHED:
		return op_parse_number("the buffer watershed", value, 0, UINT32_MAX,
				       &settings->buffer_watershed);
	case OP_SET_CPU_BUFFER_SIZE:
		return op_parse_number("the CPU buffer size", value, 0, UINT32_MAX,
				       &settings->cpu_buffer_size);
	case OP_SET_CALLGRAPH:
		return set_callers(settings, value);
	case OP_SET_KERNEL_RANGE:
		return set_kernel_range(settings, value);
	case OP_SET_KEEP:
		return op_parse_keep(value, &settings->keep);
	case OP_SET_SOURCE:
		OP_TRY(op_parse_word("the source", value, source_names, &index));
		settings->source = index;
		return NULL;
	case OP_SET_STACK_BYTES:
		OP_TRY(op_parse_number("the size of the stack copy", value, OP_LEAST_STACK_BYTES,
				       OP_MOST_STACK_BYTES, &number));
		settings->stack_bytes =
			(number + 7) & ~UINT64_C(7); // The kernel copies whole words.
		return NULL;
	case OP_SET_OFF_CPU:
		OP_TRY(op_parse_word("off-cpu", value && *value ? value : "yes", no_and_yes,
				     &index));
		settings->off_cpu = index % 2;
		return NULL;
	case OP_SETTING_END:
		break;
	}
	return op_error_new(EINVAL, "there is no setting %d", which);
}

struct op_error *op_settings_restore(struct op_settings *settings, enum op_setting which,
				     const char *value)
{
	return which == OP_SET_IMAGE ? set_images(settings, value, false) :
				       op_settings_set(settings, which, value);
}
