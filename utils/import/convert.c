#include "utils/import/convert.h"

#include <inttypes.h>

#include "libdb/original_writer.h"
#include "libutil/file.h"

#define ABI_LIMIT (64 * OP_KIB)

// The sample file shows its own layout, so this only tells whether there is anything to convert.
static struct op_error *compare_abi(const char *path, uint32_t version, bool *is_native)
{
	OP_SCOPED(op_buffer) text = { 0 };
	OP_TRY(op_read_file(AT_FDCWD, path, ABI_LIMIT, &text));
	char *rest = text.size ? (char *)text.data : NULL;
	if (rest)
		rest += op_byte_order_mark_size(rest);
	bool has_byte_order = false, has_header_size = false;
	*is_native = true;
	for (size_t number = 1; rest; number++) {
		char *value = op_trim(strsep(&rest, "\n"));
		const char *name = strsep(&value, " \t");
		uint64_t theirs, ours;
		if (!*name)
			continue;
		if (!value || !op_parse_u64(op_trim(value), 10, &theirs))
			return op_error_new(EINVAL, "line %zu of %s is not a name and a number",
					    number, path);
		*is_native &= !op_original_native_abi(version, name, &ours) || ours == theirs;
		has_byte_order |= strcasecmp(name, "little_endian") == 0;
		has_header_size |= strcasecmp(name, "sizeof_struct_opd_header") == 0;
	}
	if (!has_byte_order || !has_header_size)
		return op_error_new(EINVAL, "%s is not a whole abi file: it lacks %s", path,
				    has_byte_order ? "sizeof_struct_opd_header" : "little_endian");
	return NULL;
}

static struct op_error *check_abi(const struct op_conversion *conversion, uint32_t version)
{
	bool is_native = false;
	OP_TRY(op_error_advise(compare_abi(conversion->abi, version, &is_native),
			       "Give --abi the file named abi in the session directory that the "
			       "samples come from."));
	if (!is_native || conversion->is_forced)
		return NULL;
	return op_error_advise(op_error_new(EINVAL, "the ABI in %s is identical to this machine's",
					    conversion->abi),
			       "Use the sample file as it is, or give --force.");
}

struct op_error *op_convert_sample_file(const struct op_conversion *conversion)
{
	const struct op_notices *trace = conversion->is_verbose ? conversion->notices : NULL;
	if (op_ends_with(conversion->input, ".jo")) {
		op_notify(trace, "skipping %s, which holds a JIT's code", conversion->input);
		return NULL;
	}
	OP_SCOPED(op_original_file) file = { 0 };
	OP_TRY(op_error_advise(op_original_file_read(&file, conversion->input),
			       "With --abi, give a sample file of OProfile 0.9 or 1.x."));
	OP_TRY(check_abi(conversion, file.header.version));
	op_original_file_warn(&file, conversion->input, conversion->notices);
	file.header.mhz = 0;
	OP_SCOPED(op_buffer) bytes = { 0 };
	OP_TRY(op_original_file_encode(&file, &bytes));
	OP_TRY(op_error_advise(op_replace_file(conversion->output, bytes.data, bytes.size, 0666),
			       "Give --output a file in a directory that exists and has room."));
	op_notify(trace, "wrote the counts of %zu addresses to %s, in version %#" PRIx32,
		  file.counts.count, conversion->output, file.header.version);
	return NULL;
}
