#include "pp/options.h"

#include "libop/settings.h"
#include "pp/profile/function_names.h"
#include "pp/profile/profile.h"

void op_shared_options_release(struct op_shared_options *options)
{
	free(options->session_dir);
	free(options->root);
	op_strings_release(&options->image_paths);
	op_strings_release(&options->included);
	op_strings_release(&options->excluded);
	op_strings_release(&options->merges);
}

struct op_error *op_parse_percent(const char *what, const char *text, double most, double *ret)
{
	char *end;
	*ret = strtod(text, &end);
	if (end != text && !end[strspn(end, "% \r")] && *ret >= 0 && *ret <= most)
		return NULL;
	return op_error_advise(op_error_new(EINVAL, "%s cannot be \"%s\"", what, text),
			       "Give a percentage from 0 to %g, as in 0.5.", most);
}

static struct op_error *add_merges(const char *list, unsigned int *merge)
{
	static const char *const words[] = { "cpu",	 "lib",	    "tid", "tgid",
					     "unitmask", "library", "all", NULL };
	enum {
		LIBRARY = OP_MERGE_UNIT_MASK << 1,
		ALL = LIBRARY << 1,
		REAL = LIBRARY - 1
	};
	unsigned int named;
	OP_TRY(op_parse_word_list("--merge", list, words, &named));
	*merge |= named & ALL ? REAL : (named & REAL) | (named & LIBRARY ? OP_MERGE_LIB : 0);
	return NULL;
}

static struct op_error *set_root(struct op_shared_options *options, const char *dir)
{
	free(options->root);
	options->root = realpath(dir, NULL);
	return options->root ?
		       NULL :
		       op_error_advise(
			       op_error_errno("cannot use %s as the root", dir),
			       "Give --root a directory with the profiled machine's files.");
}

static struct op_error *add_names(struct op_strings *names, const char *list)
{
	size_t earlier = names->list.count;
	OP_TRY_ALLOC(op_split_function_names(names, list));
	return names->list.count > earlier ?
		       NULL :
		       op_error_advise(op_error_new(EINVAL, "a list of symbols is empty"),
				       "Give -i and -e names, with commas between them.");
}

struct op_error *op_add_items(struct op_strings *items, const struct poptOption *option,
			      const char *list)
{
	size_t earlier = items->list.count;
	OP_TRY_ALLOC(op_strings_split(items, list));
	return items->list.count > earlier ?
		       NULL :
		       op_error_advise(op_error_new(EINVAL, "--%s is empty", option->longName),
				       "Give it %s, with commas between them.", option->argDescrip);
}

struct op_error *op_take_shared_option(struct op_shared_options *options,
				       enum op_shared_option which, const char *value)
{
	static const char *const modes[] = { "normal", "none", "smart", NULL };
	static const char *const topics[] = { "all",   "debug", "bfd", "level1",
					      "sfile", "stats", "xml", NULL };
	unsigned int parsed;
	switch (which) {
	case OP_OPTION_SESSION_DIR:
		return op_set_string(&options->session_dir, value) ? NULL : &op_out_of_memory;
	case OP_OPTION_IMAGE_PATH:
		return op_strings_split(&options->image_paths, value) ? NULL : &op_out_of_memory;
	case OP_OPTION_ROOT:
		return set_root(options, value);
	case OP_OPTION_VERBOSE:
		options->is_verbose = true;
		return op_parse_word_list("--verbose", value, topics, &parsed);
	case OP_OPTION_INCLUDE:
		return add_names(&options->included, value);
	case OP_OPTION_EXCLUDE:
		return add_names(&options->excluded, value);
	case OP_OPTION_DEMANGLE:
		OP_TRY(op_parse_word("--demangle", value, modes, &parsed));
		options->demangling = parsed;
		return NULL;
	case OP_OPTION_MERGE:
		OP_TRY_ALLOC(op_strings_split(&options->merges, value));
		return add_merges(value, &options->merge);
	case OP_OPTION_EXCLUDE_DEPENDENT:
		options->exclude_dependent = true;
		return NULL;
	case OP_OPTION_THRESHOLD:
		return op_parse_percent("the threshold", value, 100, &options->threshold);
	case OP_OPTION_SECONDS:
		options->seconds = true;
		return NULL;
	case OP_OWN_OPTIONS:
		break;
	}
	return op_error_new(EINVAL, "there is no option %d", which);
}

int op_report_tool_finish(const char *program, struct op_error *err)
{
	char prefix[32];
	snprintf(prefix, sizeof(prefix), "%s error", program);
	return op_cli_finish(err && err->code == ESRCH ? "error" : prefix, err);
}
