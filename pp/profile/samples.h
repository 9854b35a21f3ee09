// The samples themselves, from which every format of whole stacks is made: a tree of frames, and
// what was counted at its nodes, by task, step of time, event and state.
#pragma once

#include "pp/symbols/resolver.h"

#define OP_CUT_FRAME "[cut]"
#define OP_NO_FRAME 0 // The node above each outermost frame.

/** What tells two frames apart. */
enum op_sample_detail {
	OP_NO_SAMPLES,
	OP_DETAIL_NAMES, // As in folded output.
	OP_DETAIL_FUNCTIONS,
	// Only these keep an interrupt's outermost frame, which repeats its application.
	OP_DETAIL_ADDRESSES,
};

struct op_sample_request {
	enum op_sample_detail detail;
	uint64_t step;	 // Its length, or OP_CHOSEN_STEP; or 0 to leave time out.
	bool has_lines;	 // Locate functions, and frames that have addresses.
	bool with_waits; // OFF_CPU, though the spec does not name it.
	bool is_exact;	 // Rare stacks are never thinned out, whatever memory that takes.
};

struct op_sample_function {
	const char *name; // As in folded output, but for the mark of the kernel's code.
	bool is_kernel;
	uint32_t id;		  // The resolver's.
	struct op_function whole; // Zeroed for OP_CUT_FRAME, so that it has no build.
};
OP_DEFINE_VECTOR(op_sample_functions, struct op_sample_function)

struct op_sample_frame {
	uint32_t function;
	// The rest is only for OP_DETAIL_ADDRESSES.
	bool is_inlined; // Into the frame above it, which has the same address.
	struct op_frame at;
	uint64_t vma;
	struct op_source_line line;
};
OP_DEFINE_VECTOR(op_sample_frames, struct op_sample_frame)

struct op_sample {
	uint32_t node;	// The innermost; OP_NO_FRAME if an interrupt had no other.
	uint32_t task;	// The profile's. Its executable is the application.
	uint32_t owner; // In the view's owners: the application, or what --by ranks.
	uint32_t step;	// Among the profile's clock_steps; 0 if time is left out.
	uint32_t event; // The profile's.
	uint32_t state;
	struct op_amount amount;
	uint64_t estimate; // If the profile has estimates.
};
OP_DEFINE_VECTOR(op_samples, struct op_sample)
OP_DEFINE_VECTOR(op_code_starts, struct op_code_start)

/** A zeroed one is empty. Under a threshold, some of its nodes lead to no sample. */
struct op_sample_set {
	struct op_sample_functions functions;
	struct op_sample_frames frames;
	struct op_nodes nodes;	// Indexed directly. A parent comes before its children.
	struct op_samples list; // In order of time. No two differ only in their amounts.
	// Only for OP_DETAIL_ADDRESSES.
	bool has_inlined_frames;
	struct op_code_starts code_starts; // By build. Zeroed for one that is not a file.
	struct op_strings strings;
};

struct op_view_input;

/** Fill the empty `set`, less the stacks that have under `threshold` percent of their event. */
struct op_error *op_collect_samples(const struct op_view_input *input,
				    struct op_sample_request request, double threshold,
				    struct op_sample_set *set);
void op_sample_set_release(struct op_sample_set *set);
/** Have the profile keep apart what the request does. */
void op_query_for_samples(struct op_query *query, const struct op_sample_request *request);
/** Move *node down to its child, which is added if it is new. Only this may change `children`. */
OP_MUST_CHECK bool op_descend(struct op_nodes *nodes, struct op_id_map *children, uint32_t frame,
			      uint32_t *node);

static inline const struct op_sample_frame *op_sample_frame_at(const struct op_sample_set *set,
							       uint32_t node)
{
	return &set->frames.items[set->nodes.items[node].frame];
}

/** What its share goes by: the estimate, if the profile has those, and otherwise the count. */
static inline uint64_t op_amount_of(const struct op_profile *profile,
				    const struct op_sample *sample)
{
	return profile->query.estimates ? sample->estimate : sample->amount.count;
}

/** The time or the events that it stands for: the estimate, if the profile has those. */
static inline uint64_t op_weight_of(const struct op_profile *profile,
				    const struct op_sample *sample)
{
	return profile->query.estimates ? sample->estimate : sample->amount.weight;
}

/** "ns", "cycles" or "events". */
static inline const char *op_weight_unit(const struct op_profile_event *each)
{
	return each->measure.is_time ? "ns" : op_event_unit(each->event.kind);
}

/** As the tag state: has it. */
static inline const char *op_state_name(enum op_state state)
{
	static const char *const names[OP_STATES] = { "running", "runnable", "io", "sleep" };
	return state < OP_STATES ? names[state] : "unknown";
}

/** What follows its name in folded output. */
static inline const char *op_mark_of(const struct op_sample_function *function)
{
	return function->is_kernel ? "_[k]" : "";
}

static inline const struct op_host *op_host_of(const struct op_profile *profile, uint32_t task)
{
	return &profile->hosts.items[profile->task_hosts.items[task]];
}

/** Unlike the name of its build, this does not depend on which other builds are selected. */
static inline const char *op_application_name(const struct op_profile *profile,
					      const struct op_task_info *task)
{
	const char *path = profile->images.items[task->executable].info.path;
	return *path == '/' ? op_base_name(path) : path;
}
