#include "daemon/source/live_bpf.h"

#include <linux/bpf.h>
#include <sys/syscall.h>

#include "libutil/text.h"

#define MOST_FUNCTIONS 257 // The verifier's limit for one program.

struct program {
	struct bpf_prog_info info;
	uint64_t starts[MOST_FUNCTIONS];
	uint32_t sizes[MOST_FUNCTIONS];
	uint8_t tags[MOST_FUNCTIONS][BPF_TAG_SIZE];
};

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

static bool next_id(uint32_t *id)
{
	union bpf_attr attr;
	memset(&attr, 0, sizeof(attr));
	attr.start_id = *id;
	bool is_found = bpf(BPF_PROG_GET_NEXT_ID, &attr) == 0;
	*id = attr.next_id;
	return is_found;
}

static bool read_program(uint32_t id, struct program *program)
{
	union bpf_attr attr;
	memset(&attr, 0, sizeof(attr));
	attr.prog_id = id;
	OP_AUTO_FD int fd = bpf(BPF_PROG_GET_FD_BY_ID, &attr);
	memset(program, 0, sizeof(*program));
	struct bpf_prog_info *info = &program->info;
	info->nr_jited_ksyms = info->nr_jited_func_lens = info->nr_prog_tags = MOST_FUNCTIONS;
	info->jited_ksyms = (uintptr_t)program->starts;
	info->jited_func_lens = (uintptr_t)program->sizes;
	info->prog_tags = (uintptr_t)program->tags;
	attr.info.bpf_fd = fd;
	attr.info.info_len = sizeof(*info);
	attr.info.info = (uintptr_t)info;
	return fd >= 0 && bpf(BPF_OBJ_GET_INFO_BY_FD, &attr) == 0;
}

// As kallsyms has it. Only there is each function's own name, and all of a long one.
static struct op_bpf_function function_of(const struct program *program, size_t index,
					  const struct op_bpf_functions *known)
{
	uint64_t start = program->starts[index];
	struct op_bpf_function function = { .range = { start, start + program->sizes[index] } };
	struct op_build_id tag = op_build_id_from(program->tags[index], BPF_TAG_SIZE);
	size_t length = snprintf(function.name, sizeof(function.name), "bpf_prog_%s",
				 op_build_id_text(&tag).hex);
	OP_VECTOR_FOR_EACH(other, known) {
		if (other->range.start == start && op_starts_with(other->name, function.name)) {
			memcpy(function.name, other->name, sizeof(function.name));
			return function;
		}
	}
	if (*program->info.name)
		snprintf(function.name + length, sizeof(function.name) - length, "_%.*s",
			 (int)sizeof(program->info.name), program->info.name);
	return function;
}

struct op_error *op_live_bpf(struct op_bpf_functions *functions, uint64_t time)
{
	OP_SCOPED(op_bpf_functions) known = *functions;
	*functions = (struct op_bpf_functions){ 0 };
	struct program program;
	for (uint32_t id = 0; next_id(&id);) {
		if (!read_program(id, &program) || program.info.load_time > time)
			continue;
		for (size_t i = 0; i < MOST_FUNCTIONS && program.starts[i]; i++)
			OP_TRY_ALLOC(
				op_bpf_functions_push(functions, function_of(&program, i, &known)));
	}
	return NULL;
}

struct op_error *op_give_bpf(const struct op_bpf_functions *functions, struct op_sink *sink)
{
	OP_VECTOR_FOR_EACH(function, functions) {
		struct op_record record = { .type = OP_RECORD_MAPPING };
		record.mapping = (struct op_mapping){ .kind = OP_IMAGE_BPF,
						      .start = function->range.start,
						      .end = function->range.end,
						      .path = function->name };
		OP_TRY(sink->take(sink, &record));
	}
	return NULL;
}
