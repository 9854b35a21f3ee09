// An arm64 program that exists only as unwind tables, run on made-up registers and stacks.
#include "daemon/unwind/unwinder.h"

#include <dwarf.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "libutil/testing.h"

// Where its functions are in the file, each 0x100 long.
enum {
	ENTRY = 0x1000,	 // No rules, like ld.so's.
	START = 0x1100,	 // Its return address is undefined.
	FRAMED = 0x1200, // stp x29, x30, [sp, -32]!
	LEAF = 0x1300,
	SIGNED = 0x1400, // paciasp, then as FRAMED.
	BY_FP = 0x1500,	 // The CFA is x29 + 16.
	BY_X19 = 0x1600, // The CFA is x19 + 16.
	SAVES_X19 = 0x1700,
	TRAMPOLINE = 0x1800, // A signal frame: pc, sp and x30 lie at sp.
	BARE = 0x1900,	     // No rules.
	RESOLVER = 0x1a00, // As _dl_runtime_resolve: x30 is in what the PLT pushed, above the CFA.
	BY_X0 = 0x1b00,	   // The CFA is x0 + 16, across calls.
	BY_RED_ZONE = 0x1c00, // The CFA is stored below sp.
	CODE_END = 0x1d00,
};

#define BASE UINT64_C(0xaaaa00000000)
#define SP UINT64_C(0xffffe000)
#define WORDS 32
#define X29 29
#define X30 30
#define SAVED(reg, words_below_cfa) DW_CFA_offset | (reg), words_below_cfa
#define AT_SP(reg, offset) DW_CFA_expression, reg, 2, DW_OP_breg31, offset
#define BYTES(...) (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ })

static void add_entry(struct op_buffer *out, struct op_buffer *body)
{
	op_buffer_add(body, "\0\0\0", -body->size & 3);
	op_buffer_le32(out, body->size);
	op_buffer_add(out, body->data, body->size);
	op_buffer_release(body);
}

static size_t add_cie(struct op_buffer *out, bool is_signal)
{
	size_t start = out->size;
	struct op_buffer body = { 0 };
	op_buffer_add(&body, BYTES(0, 0, 0, 0, 1));
	op_buffer_string(&body, is_signal ? "zS" : "z");
	op_buffer_add(&body, BYTES(4, 0x78, is_signal ? 32 : X30, 0, DW_CFA_def_cfa, 31, 0));
	add_entry(out, &body);
	return start;
}

static void add_fde(struct op_buffer *out, size_t cie, uint64_t start, const uint8_t *rules,
		    size_t size)
{
	struct op_buffer body = { 0 };
	op_buffer_le32(&body, out->size + 4 - cie);
	op_buffer_le64(&body, start);
	op_buffer_le64(&body, 0x100);
	op_buffer_varint(&body, 0);
	op_buffer_add(&body, rules, size);
	add_entry(out, &body);
}

static void add_rules(struct op_buffer *out)
{
	size_t cie = add_cie(out, false), signal_cie = add_cie(out, true);
	add_fde(out, cie, START, BYTES(DW_CFA_undefined, X30));
	add_fde(out, cie, FRAMED,
		BYTES(DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 32, SAVED(X29, 4),
		      SAVED(X30, 3)));
	add_fde(out, cie, RESOLVER, BYTES(DW_CFA_offset_extended_sf, X30, 0x7f));
	add_fde(out, cie, BY_X0, BYTES(DW_CFA_def_cfa, 0, 16, SAVED(X30, 1)));
	add_fde(out, cie, BY_RED_ZONE,
		BYTES(DW_CFA_def_cfa_expression, 3, DW_OP_breg31, 0x78, DW_OP_deref));
	add_fde(out, cie, LEAF, BYTES(DW_CFA_nop));
	add_fde(out, cie, SIGNED,
		BYTES(DW_CFA_AARCH64_negate_ra_state, DW_CFA_def_cfa_offset, 32, SAVED(X29, 4),
		      SAVED(X30, 3)));
	add_fde(out, cie, BY_FP, BYTES(DW_CFA_def_cfa, X29, 16, SAVED(X29, 2), SAVED(X30, 1)));
	add_fde(out, cie, BY_X19, BYTES(DW_CFA_def_cfa, 19, 16, SAVED(X30, 1)));
	add_fde(out, cie, SAVES_X19, BYTES(DW_CFA_def_cfa_offset, 16, SAVED(19, 2)));
	add_fde(out, signal_cie, TRAMPOLINE,
		BYTES(DW_CFA_def_cfa_expression, 3, DW_OP_breg31, 8, DW_OP_deref, AT_SP(32, 0),
		      AT_SP(X30, 16)));
	op_buffer_le32(out, 0);
}

static struct op_unwind_tables *make_tables(void)
{
	OP_SCOPED(op_buffer) rules = { 0 };
	add_rules(&rules);
	struct file {
		Elf64_Ehdr header;
		Elf64_Phdr code;
		Elf64_Shdr sections[3];
		char names[24];
	} file = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT }, .e_type = ET_DYN, .e_machine = EM_AARCH64, .e_version = EV_CURRENT, .e_entry = ENTRY,
			    .e_phoff = offsetof(struct file, code), .e_shoff = offsetof(struct file, sections), .e_ehsize = sizeof(Elf64_Ehdr), .e_phentsize = sizeof(Elf64_Phdr), .e_phnum = 1,
			    .e_shentsize = sizeof(Elf64_Shdr), .e_shnum = 3, .e_shstrndx = 1, },
		.code = { .p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = CODE_END },
		.sections[1] = { .sh_name = 1, .sh_type = SHT_STRTAB, .sh_offset = offsetof(struct file, names), .sh_size = sizeof(file.names) },
		.sections[2] = { .sh_name = 11, .sh_type = SHT_PROGBITS, .sh_offset = sizeof(struct file), .sh_size = rules.size },
		.names = "\0.shstrtab\0.eh_frame",
	};
	OP_AUTO_FD int fd = memfd_create("program", 0);
	OP_SCOPED(op_elf) elf = { 0 };
	struct op_unwind_tables *tables = NULL;
	require(op_write_all(fd, &file, sizeof(file)) && op_write_all(fd, rules.data, rules.size) &&
		op_elf_open(&elf, fd));
	assert_ok(op_unwind_tables_load(&elf, fd, &tables));
	return tables;
}

static bool find_code(void *tables, uint64_t address, struct op_code *ret)
{
	bool is_mapped = address - BASE < CODE_END;
	*ret = (struct op_code){ .offset = address - BASE,
				 .tables = is_mapped ? tables : NULL,
				 .without_tables = OP_CUT_UNMAPPED,
				 .was_entered = true };
	return true;
}

struct thread {
	uint64_t pc, x19, x29, x30;
	uint64_t stack[WORDS];
	size_t words; // How many were copied; 0 for all.
	uint64_t chain[5];
	size_t most_frames;
	uint64_t x0;
};

// A return address is written with a leading ^.
static void assert_stack(struct thread thread, const char *expected, enum op_cut cut)
{
	struct op_snapshot snapshot = { .arch = &op_arch_arm64,
					.stack = (uint8_t *)thread.stack,
					.stack_size = 8 * (thread.words ? thread.words : WORDS),
					.stack_is_full = thread.words };
	snapshot.registers =
		(struct op_registers){ { thread.x0, [19] = thread.x19, [X29] = thread.x29,
					 [X30] = thread.x30, [31] = SP, [32] = BASE + thread.pc },
				       (UINT64_C(1) << 33) - 1 };
	snapshot.frame_chain = (struct op_chain){ (uint8_t *)thread.chain,
						  thread.chain[0] ? OP_COUNT(thread.chain) : 0 };
	struct op_code_finder finder = { .find = find_code, .context = make_tables() };
	OP_SCOPED(op_rule_cache) cache = { 0 };
	// Twice: from libdw, and from the cache.
	for (int round = 0; round < 2; round++) {
		struct op_stack stack = { 0 };
		assert_int_equal(op_unwind(&cache, &finder, &snapshot,
					   thread.most_frames ? thread.most_frames : SIZE_MAX,
					   &stack),
				 OP_UNWOUND);
		OP_SCOPED(op_buffer) text = { 0 };
		OP_VECTOR_FOR_EACH(frame, &stack.frames)
			op_buffer_printf(&text, "%s%s%" PRIx64, text.size ? " " : "",
					 frame->is_return ? "^" : "", frame->offset);
		assert_string_equal(op_buffer_text(&text), expected);
		assert_int_equal(stack.cut, cut);
		op_live_frames_release(&stack.frames);
	}
	op_unwind_tables_free(finder.context);
}

static void a_leaf_is_called_from_its_link_register(void **state OP_UNUSED)
{
	assert_stack((struct thread){ LEAF + 8, .x30 = BASE + FRAMED + 16,
				      .stack[1] = BASE + START + 4 },
		     "1308 ^1210 ^1104", OP_WHOLE);
}

static void the_first_instruction_has_not_made_its_frame_yet(void **state OP_UNUSED)
{
	struct thread thread = { FRAMED, .x30 = BASE + START + 4, .stack[1] = BASE + START + 8 };
	assert_stack(thread, "1200 ^1104", OP_WHOLE);
	thread.pc += 4;
	assert_stack(thread, "1204 ^1108", OP_WHOLE);
}

static void a_call_at_the_end_of_a_function_belongs_to_that_function(void **state OP_UNUSED)
{
	assert_stack(
		(struct thread){ LEAF, .x30 = BASE + FRAMED + 0x100, .stack[1] = BASE + START + 4 },
		"1300 ^1300 ^1104", OP_WHOLE);
}

static void a_signed_return_address_loses_its_signature(void **state OP_UNUSED)
{
	assert_stack((struct thread){ SIGNED + 8, .stack[1] = (BASE + START + 4) | UINT64_C(0x005a)
											   << 48 },
		     "1408 ^1104", OP_WHOLE);
}

static void a_frame_may_be_based_on_a_register_that_its_callee_saved(void **state OP_UNUSED)
{
	assert_stack((struct thread){ SAVES_X19 + 8, .x19 = 1, .x30 = BASE + BY_X19 + 8,
				      .stack = { [0] = SP + 80, [11] = BASE + START + 4 } },
		     "1708 ^1608 ^1104", OP_WHOLE);
}

static void a_register_is_recovered_through_frames_that_could_be_skimmed(void **state OP_UNUSED)
{
	assert_stack(
		(struct thread){ LEAF + 8, .x19 = SP + 80, .x30 = BASE + FRAMED + 16,
				 .stack = { [1] = BASE + BY_X19 + 8, [11] = BASE + START + 4 } },
		"1308 ^1210 ^1608 ^1104", OP_WHOLE);
}

static void what_a_signal_interrupted_has_an_exact_pc_and_its_link_register(void **state OP_UNUSED)
{
	assert_stack((struct thread){ LEAF, .x30 = BASE + TRAMPOLINE + 4,
				      .stack = { BASE + LEAF, SP + 64,
						 BASE + FRAMED + 8, [9] = BASE + START + 4 } },
		     "1300 1804 1300 ^1208 ^1104", OP_WHOLE);
}

static void lazy_binding_steps_over_what_the_plt_pushed(void **state OP_UNUSED)
{
	assert_stack(
		(struct thread){ RESOLVER,
				 .stack = { [1] = BASE + FRAMED + 8, [3] = BASE + START + 4 } },
		"1a00 ^1208 ^1104", OP_WHOLE);
}

static void a_frame_may_be_based_on_a_scratch_register(void **state OP_UNUSED)
{
	assert_stack((struct thread){ LEAF, .x0 = SP + 80, .x30 = BASE + BY_X0 + 8,
				      .stack[11] = BASE + START + 4 },
		     "1300 ^1b08 ^1104", OP_WHOLE);
}

static void a_rule_that_reads_below_the_stack_pointer_is_a_cause_of_its_own(void **state OP_UNUSED)
{
	assert_stack((struct thread){ BY_RED_ZONE, .x30 = BASE + START + 4 }, "1c00",
		     OP_CUT_RED_ZONE);
}

static void a_stale_link_register_is_never_a_caller(void **state OP_UNUSED)
{
	assert_stack(
		(struct thread){ FRAMED + 8, .x30 = BASE + START + 4, .stack[1] = BASE + LEAF + 8 },
		"1208 ^1308", OP_CUT_BAD_RULE);
}

static void code_with_no_rules_cuts_the_stack_unless_it_is_the_entry(void **state OP_UNUSED)
{
	assert_stack((struct thread){ BARE, .x29 = SP, .x30 = BASE + START + 4,
				      .stack[1] = BASE + START + 4 },
		     "1900", OP_CUT_NO_RULE);
	assert_stack((struct thread){ LEAF, .x30 = BASE + ENTRY + 8 }, "1300 ^1008", OP_WHOLE);
	assert_stack((struct thread){ ENTRY + 64, .stack[1] = BASE + ENTRY + 8 }, "1040",
		     OP_CUT_NO_RULE);
}

static void a_return_address_outside_all_code_is_no_frame(void **state OP_UNUSED)
{
	assert_stack((struct thread){ FRAMED + 8, .stack[1] = 0x1234 }, "1208", OP_CUT_UNMAPPED);
}

static void the_depth_cuts_only_a_stack_that_goes_on(void **state OP_UNUSED)
{
	struct thread thread = { LEAF, .x30 = BASE + FRAMED + 8, .stack[1] = BASE + START + 4,
				 .most_frames = 3 };
	assert_stack(thread, "1300 ^1208 ^1104", OP_WHOLE);
	thread.most_frames = 2;
	assert_stack(thread, "1300 ^1208", OP_CUT_DEPTH);
}

static void past_the_copy_the_kernels_chain_serves_while_frames_have_records(void **state OP_UNUSED)
{
	struct thread thread = { BY_FP + 4, .x29 = SP, .stack = { SP + 4096, BASE + BY_FP + 8 },
				 .words = 4 };
	assert_stack(thread, "1504 ^1508", OP_CUT_COPY_FULL);
	memcpy(thread.chain,
	       (uint64_t[]){ BASE + BY_FP + 4, BASE + BY_FP + 8, BASE + BY_FP + 12,
			     BASE + START + 4, 0 },
	       sizeof(thread.chain));
	assert_stack(thread, "1504 ^1508 ^150c ^1104", OP_WHOLE);
	thread.chain[2] = BASE + BY_X19 + 4;
	assert_stack(thread, "1504 ^1508 ^1604", OP_CUT_COPY_FULL);
}

static void rules_that_do_not_move_up_the_stack_end_the_walk(void **state OP_UNUSED)
{
	assert_stack((struct thread){ BY_FP + 4, .x29 = SP, .stack = { SP, BASE + BY_FP + 8 } },
		     "1504 ^1508", OP_CUT_BAD_RULE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_leaf_is_called_from_its_link_register),
		cmocka_unit_test(the_first_instruction_has_not_made_its_frame_yet),
		cmocka_unit_test(a_call_at_the_end_of_a_function_belongs_to_that_function),
		cmocka_unit_test(a_signed_return_address_loses_its_signature),
		cmocka_unit_test(a_frame_may_be_based_on_a_register_that_its_callee_saved),
		cmocka_unit_test(a_register_is_recovered_through_frames_that_could_be_skimmed),
		cmocka_unit_test(what_a_signal_interrupted_has_an_exact_pc_and_its_link_register),
		cmocka_unit_test(lazy_binding_steps_over_what_the_plt_pushed),
		cmocka_unit_test(a_frame_may_be_based_on_a_scratch_register),
		cmocka_unit_test(a_rule_that_reads_below_the_stack_pointer_is_a_cause_of_its_own),
		cmocka_unit_test(a_stale_link_register_is_never_a_caller),
		cmocka_unit_test(code_with_no_rules_cuts_the_stack_unless_it_is_the_entry),
		cmocka_unit_test(a_return_address_outside_all_code_is_no_frame),
		cmocka_unit_test(the_depth_cuts_only_a_stack_that_goes_on),
		cmocka_unit_test(past_the_copy_the_kernels_chain_serves_while_frames_have_records),
		cmocka_unit_test(rules_that_do_not_move_up_the_stack_end_the_walk),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
