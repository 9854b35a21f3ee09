#include "pp/symbols/objdump_params.h"

#include <ctype.h>
#include <elf.h>
#include <strings.h>

#include "libutil/text.h"

#define SEPARATORS " \t\n\v\f\r,"
#define SUPPORTED                                                                    \
	"--objdump-params takes -M VALUE (as in -M intel), -C, --show-raw-insn and " \
	"--no-show-raw-insn"

// libopcodes ignores a value that it does not know, and has no list of them for these two.
#define X86_VALUES                                                                        \
	"att, intel, att-mnemonic, intel-mnemonic, suffix, x86-64, i386, i8086, addr64, " \
	"addr32, addr16, data32, data16, amd64, intel64"
#define ARM64_VALUES "aliases, no-aliases, notes, no-notes"
#define VALUES "-M takes, for x86: " X86_VALUES "; for arm64: " ARM64_VALUES

void op_disassembly_style_release(struct op_disassembly_style *style)
{
	free(style->target_options);
	*style = (struct op_disassembly_style){ 0 };
}

static bool is_among(const char *word, const char *list)
{
	while (*list) {
		size_t length = strcspn(list, SEPARATORS);
		if (strlen(word) == length && strncasecmp(word, list, length) == 0)
			return true;
		list += length + strspn(list + length, SEPARATORS);
	}
	return false;
}

static struct op_error *add_value(struct op_disassembly_style *style, char *value)
{
	if (!is_among(value, X86_VALUES ", " ARM64_VALUES))
		return op_error_advise(
			op_error_new(EINVAL, "--objdump-params: -M has no value \"%s\"", value),
			VALUES);
	for (char *at = value; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	char *old = style->target_options;
	char *joined = op_format("%s%s%s", old ? old : "", old ? "," : "", value);
	OP_TRY_ALLOC(joined);
	free(old);
	style->target_options = joined;
	style->awaits_value = false;
	return NULL;
}

static struct op_error *refuse(const char *option, bool asks_for_source)
{
	struct op_error *err =
		op_error_new(EINVAL, "--objdump-params: %s is not supported", option);
	return op_error_advise(err, "%s" SUPPORTED,
			       asks_for_source ? "To mix in the source, give opannotate both "
						 "--source and --assembly. " :
						 "");
}

// For -M and its long name, *ret_value is what the word holds of a value.
static struct op_error *add_long_option(struct op_disassembly_style *style, char *word,
					char **ret_value)
{
	const char *prefix = "--disassembler-options=";
	if (strncasecmp(word, prefix, strlen(prefix)) == 0 ||
	    is_among(word, "--disassembler-options"))
		*ret_value = word + strlen(prefix) - 1;
	else if (is_among(word, "--show-raw-insn"))
		style->shows_bytes = true;
	else if (is_among(word, "--no-show-raw-insn"))
		style->shows_bytes = false;
	else if (is_among(word, "--demangle, --demangle=auto"))
		style->demangles = true;
	else if (!is_among(word, "--disassemble, --wide"))
		return refuse(word, is_among(word, "--source"));
	return NULL;
}

static struct op_error *add_short_options(struct op_disassembly_style *style, char *word,
					  char **ret_value)
{
	if (word[0] != '-' || !word[1])
		return refuse(word, false);
	char *letter = word + 1 + strspn(word + 1, "dCw");
	style->demangles |= memchr(word, 'C', letter - word) != NULL;
	if (*letter == 'M')
		*ret_value = letter + 1;
	else if (*letter)
		return refuse((char[]){ '-', *letter, '\0' }, *letter == 'S');
	return NULL;
}

struct op_error *op_objdump_params_add(struct op_disassembly_style *style, const char *text)
{
	OP_AUTO_FREE char *words = strdup(text);
	OP_TRY_ALLOC(words);
	bool is_in_values = style->awaits_value;
	for (char *rest, *word = strtok_r(words, SEPARATORS, &rest); word;
	     word = strtok_r(NULL, SEPARATORS, &rest)) {
		if (is_in_values && *word != '-') {
			OP_TRY(add_value(style, word));
			continue;
		}
		OP_TRY(op_objdump_params_check(style));
		char *value = NULL;
		OP_TRY(op_starts_with(word, "--") ? add_long_option(style, word, &value) :
						    add_short_options(style, word, &value));
		style->awaits_value = is_in_values = value;
		if (value && value[*value == '='])
			OP_TRY(add_value(style, value + (*value == '=')));
	}
	return NULL;
}

struct op_error *op_objdump_params_check(const struct op_disassembly_style *style)
{
	if (!style->awaits_value)
		return NULL;
	return op_error_advise(op_error_new(EINVAL, "--objdump-params: -M needs a value"), VALUES);
}

struct op_error *op_objdump_params_suit(const struct op_disassembly_style *style,
					unsigned int machine)
{
	const char *known = machine == EM_X86_64 || machine == EM_386 ? X86_VALUES :
			    machine == EM_AARCH64		      ? ARM64_VALUES :
									"";
	OP_SCOPED(op_strings) values = { 0 };
	OP_TRY_ALLOC(!style->target_options || op_strings_split(&values, style->target_options));
	OP_VECTOR_FOR_EACH(value, &values.list) {
		if (is_among(*value, known))
			continue;
		struct op_error *err = op_error_new(
			EINVAL, "--objdump-params: -M %s is for another architecture", *value);
		return op_error_advise(err, VALUES);
	}
	return NULL;
}
