// Unwind rules in a compact form, asked of libdw about once for each row of its tables.
#pragma once

#include "daemon/unwind/expression.h"
#include "daemon/unwind/tables.h"
#include "libutil/map.h"

enum op_recipe_kind {
	OP_STORED_AT_CFA,	 // In memory at the CFA plus `value`.
	OP_REGISTER_PLUS,	 // The register `base` plus `value`.
	OP_STORED_AT_EXPRESSION, // `length` operations, from index `value`, give an address,
	OP_IS_EXPRESSION,	 // or the result itself.
	OP_UNRECOVERABLE,
};

/** How to get one value of the caller's. */
struct op_recipe {
	uint8_t target, kind, base, length;
	int32_t value;
};

enum op_rule_kind {
	OP_RULE_MISSING,
	OP_RULE_CALL,
	OP_RULE_SIGNAL, // The "caller" was interrupted, so its pc is exact.
	OP_RULE_OUTERMOST,
	OP_RULE_COROUTINE_START, // Outermost, for the address after this one, which is returned to.
	OP_RULE_SWITCHING,	 // The registers are partly those of another stack.
	OP_RULE_STACK_BASE,	 // Its callees run on one stack, and its callers on another.
};

struct op_rule {
	struct op_recipe cfa;
	uint32_t first_recipe; // The caller's pc comes first, then the registers that change.
	uint8_t recipe_count;
	uint8_t kind;
	bool has_frame_record; // fp points at the caller's fp and the return address.
	enum __attribute__((packed)) op_rule_quirk {
		OP_NO_QUIRK,
		OP_RECORD_AT_CALLS, // has_frame_record is sure only at a return address.
		OP_INTERRUPTS,	    // The caller's pc is exact.
		OP_ZERO_IN_CHILD,   // Outermost if a system call has returned 0.
	} quirk;
	// A call whose CFA is sp or fp plus a constant. The slots are from the CFA; fp's is 0 if
	// that register is unchanged.
	bool is_plain;
	int32_t pc_slot, fp_slot;
};

struct op_rule_key {
	uint64_t image_serial, offset;
	enum op_rule_origin {
		OP_FROM_TABLES,
		// By reading the code: from an exact address, or from a return address.
		OP_FROM_CODE,
		OP_FROM_CODE_AFTER_CALL,
	} origin;
};

/** The longest known run of one rule within an aligned block of code. */
struct op_rule_run {
	uint16_t rule;
	uint8_t first, last;
};

OP_DEFINE_MAP(op_rule_runs, uint64_t, struct op_rule_run, op_hash_u64, op_equal_u64)
OP_DEFINE_VECTOR(op_rules, struct op_rule)
OP_DEFINE_VECTOR(op_recipes, struct op_recipe)
OP_DEFINE_VECTOR(op_operations, struct op_operation)

/** A zeroed one is empty. It empties itself when it grows large. */
struct op_rule_cache {
	// Many addresses share few rules, which so stay in the CPU's cache. Indexes are plus one.
	struct op_rule_runs by_block;
	struct op_id_map by_address; // Those outside the runs.
	struct op_id_map by_contents;
	struct op_id_map image_numbers; // Short ones, by serial.
	struct op_rules rules;
	struct op_recipes recipes;
	struct op_operations operations;
};

void op_rule_cache_release(struct op_rule_cache *cache);
/** The rule, which lasts until the next call. NULL when out of memory. */
const struct op_rule *op_rule_cache_get(struct op_rule_cache *cache, const struct op_arch *arch,
					const struct op_unwind_tables *tables,
					struct op_rule_key key);
/** What stands for an image in op_rule_cache_peek(), until the next op_rule_cache_get(). */
uint32_t op_rule_cache_number(const struct op_rule_cache *cache, uint64_t image_serial);
/** The tables' rule, if it is in the cache. */
const struct op_rule *op_rule_cache_peek(const struct op_rule_cache *cache, uint32_t image_number,
					 uint64_t offset);
