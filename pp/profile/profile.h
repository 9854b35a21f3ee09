// The one model behind every report: the selected samples of some sessions, grouped.
#pragma once

#include "libdb/causes.h"
#include "libdb/original_name.h"
#include "libdb/stack_table.h"
#include "pp/jit/jit_code.h"
#include "pp/profile/clock_steps.h"
#include "pp/profile/recordings.h"
#include "pp/profile/timeline.h"

#define OP_BPF_IMAGE "[bpf]"
#define OP_JIT_IMAGE "[jit]"
#define OP_MOST_BATCHES 50

/** Where an image's offsets come from, which decides how far its files can be trusted. */
enum op_origin {
	OP_FROM_SEGMENT,
	OP_FROM_FOLDED,	       // It is one function of whichever application it ran in.
	OP_FROM_ORIGINAL,      // Only its path and mtime are known.
	OP_FROM_ORIGINALS_JIT, // A .jo file: its offsets are addresses, and its store is its path.
};

/** One version of one binary, or one region. */
struct op_profile_image {
	struct op_image_info info;
	enum op_origin origin;
	const char *store, *kernel_release;
	uint64_t seen_at;	   // When it was last recorded, on the wall clock.
	const char *vmlinux;	   // As named when recording, right or not; or NULL.
	uint32_t build;		   // What it is shown as. Copies of one build at one path share it.
	unsigned int matched_tags; // A bit for each enum op_tag with a term that it matches.

	// Of generated code; otherwise NULL.
	const struct op_jit_code *jit_code;
	const struct op_jit_function *jit_function;
};
OP_DEFINE_VECTOR(op_profile_images, struct op_profile_image)

struct op_build {
	uint32_t image;		 // The first of its images.
	const char *path, *name; // As reports print it, in full and in short.
};
OP_DEFINE_VECTOR(op_builds, struct op_build)
OP_DEFINE_VECTOR(op_profile_tasks, struct op_task_info)
OP_DEFINE_VECTOR(op_hosts, struct op_host)

/** What a view wants kept apart, beside application and stack. */
enum op_grouping {
	OP_BY_EVENT = 1,
	OP_BY_TASK = 2,
	OP_BY_CPU = 4,
	OP_BY_RUN = 8, // The key is one of the recordings' pieces.
	OP_BY_STATE = 16,
	OP_BY_STEP = 32,
	OP_BY_CALLERS = 64, // Without it, a stack is only its innermost frame and its root.
	OP_BY_TGID = 128,
	OP_BY_TID = 256,
};

/** A key that was not asked for is 0; for the tgid, tid and CPU, OP_ALL. */
struct op_group_key {
	uint64_t time; // Where the step starts, on the wall clock; or its index in the timeline,
		       // or among the clock's steps.
	uint32_t application, stack; // The executable's image, and a node.
	uint32_t event, task, tgid, tid, cpu, run, state;
	uint32_t cut;
};

struct op_group {
	struct op_group_key key;
	struct op_amount amount;
	uint32_t column;
	uint32_t batch;	   // In a comparison of estimates.
	uint64_t estimate; // In nanoseconds or events, if the query asks for estimates.
};
OP_DEFINE_VECTOR(op_groups, struct op_group)

/** What all of an event's samples stand for, whatever was selected. In nanoseconds or events. */
struct op_measure {
	bool is_time;
	uint32_t runs;
	uint64_t samples, left_out; // The latter as idle, or by a filter.
	double sampled;
	double for_loss, for_turns, for_throttling; // The parts of that which were added.
	double whole;				    // As the kernel counted it.
	bool lacks_whole;
	double cycles;	 // In the time sampled, if that is reckoned from them.
	double weighted; // Of waits: the part that was charged to another wait's stack.
};

static inline double op_unsampled(const struct op_measure *measure)
{
	return !measure->lacks_whole && measure->whole > measure->sampled ?
		       measure->whole - measure->sampled :
		       0;
}

struct op_profile_event {
	struct op_event event;
	double duration; // Of the segments that have it, in seconds.
	struct op_event_time time;
	struct op_amount recorded; // In any task and image.
	struct op_measure measure; // If the query asks for estimates.
};
OP_DEFINE_VECTOR(op_profile_events, struct op_profile_event)

/** The part of the time, from 0 to 1, for which the event had a counter. */
static inline double op_share_of_time(const struct op_profile_event *each)
{
	bool needs_counter =
		each->event.kind != OP_EVENT_TIMER && each->event.kind != OP_EVENT_SOFTWARE;
	return needs_counter && each->time.running < each->time.enabled ?
		       (double)each->time.running / (double)each->time.enabled :
		       1;
}

static inline bool op_was_multiplexed(const struct op_profile_event *each)
{
	return op_share_of_time(each) < 0.99;
}

/** Of the sessions within the range of time, whatever else was selected. */
struct op_circumstances {
	struct op_recording newest; // Its separation is the default view.
	const char *cpu_type;	    // The original's name for it, in its own sessions; or NULL.
	size_t segments, original_files, incomplete, live, damaged;
	size_t unread_segments; // Of waits, or if the query is only for those, of samples.
	bool lacks_nmi;		// Some segment's samples came by ordinary interrupts.
	bool lacks_cpus;	// Some samples were imported, and have none.
	uint64_t duration;	// The time recorded, without gaps. What overlaps counts once.
	uint64_t first_wall, last_wall;
	uint64_t recorded;
	uint64_t tallies[OP_TALLIES];
	struct op_coverage coverage;
};

/** Which frames of a sample must match the spec's images for it to be selected. */
enum op_image_rule {
	OP_MATCH_LEAF,	    // The innermost, under the application that the default view gives it.
	OP_MATCH_PROCESS,   // The innermost, under its real application.
	OP_MATCH_ANY_FRAME, // The view then asks op_profile_shows() of each frame.
	OP_MATCH_APPLICATION, // None: the real application alone decides.
};

// In the order of their names for --merge.
enum op_merge {
	OP_MERGE_CPU = 1,
	OP_MERGE_LIB = 2,
	OP_MERGE_TID = 4,
	OP_MERGE_TGID = 8,
	OP_MERGE_UNIT_MASK = 16,
};

/** What becomes of the threads and CPUs that are separated, and not merged. */
enum op_split {
	OP_SPLIT_NOTHING,
	OP_SPLIT_COLUMNS, // They are columns, along one axis.
	OP_SPLIT_CLASSES, // Each pair of event and CPU is a column, and groups keep their threads.
};

/** Waits are in segments of their own, which most reports leave unread. */
enum op_use_of_waits {
	OP_WAITS_IF_NAMED, // By the spec.
	OP_WAITS_TOO,	   // OFF_CPU, beside the sampled events.
	OP_WAITS_FOR_WALL, // OFF_CPU and ON_CPU alone.
	OP_WAITS_WITH_ALL, // Those two, beside the sampled events.
};

struct op_query {
	struct op_spec *spec; // Its terms get marked as they match.
	unsigned int grouping;
	enum op_image_rule image_rule;
	enum op_split split;
	enum op_use_of_waits waits;
	bool omits_code;	// Unless callers are kept, only the image of a sample matters.
	bool omits_threads;	// Tasks of one application, user and cgroup are one.
	size_t most_stacks;	// Beyond these, rare stacks are thinned out; or 0.
	uint64_t timeline_step; // Or OP_CHOSEN_STEP; or 0 for no timeline.
	uint64_t clock_step;	// Likewise, for op_clock_steps.
	bool exclude_dependent;
	unsigned int merge;
	bool has_separation; // In place of the session's.
	unsigned int separation;
	const char *root; // Put before the paths of binaries; or NULL.
	bool estimates;	  // Give time or events beside the counts.
	uint32_t parts;	  // Cut the time recorded into this many, whose groups stay apart; or 0.
};

enum op_axis {
	OP_AXIS_EVENT,
	OP_AXIS_TGID,
	OP_AXIS_TID,
	OP_AXIS_CPU,
	OP_AXES,
};

struct op_column {
	uint32_t values[OP_AXES];
};
OP_DEFINE_VECTOR(op_columns, struct op_column)

OP_DEFINE_MAP(op_jit_code_map, const char *, struct op_jit_code *, op_hash_string, op_equal_string)

/** The JIT logs that the samples have needed. */
struct op_jit_logs {
	struct op_jit_code_map by_path;
	struct op_u64_map images; // By function: its image, plus one.
	struct op_strings faults;
	uint64_t uncertain; // Samples that may belong to the function before.
};

/** A zeroed one is empty. */
struct op_profile {
	struct op_query query;
	unsigned int separation;
	struct op_profile_events events;
	// As they were selected, before any were merged, or dropped for want of samples.
	struct op_profile_events timed_events;
	struct op_profile_images images;
	struct op_builds builds;
	struct op_profile_tasks tasks; // Only with OP_BY_TASK.
	struct op_hosts hosts;	       // One for each boot of each.
	struct op_u32s task_hosts;     // By task.
	struct op_stack_table stacks;
	struct op_groups groups;
	// The original's sessions hold no stacks. Each of these is a caller and a callee, and no
	// sample.
	struct op_groups arcs;
	struct op_circumstances circumstances;
	struct op_recordings recordings;
	struct op_history history;
	struct op_timeline timeline;
	struct op_clock_steps clock_steps;
	uint64_t thinned_below; // Stacks with fewer samples may stand for others; or 0.
	struct op_jit_logs jit;

	// Filled by op_profile_make_columns(), which also drops the events that have no samples.
	struct op_columns columns;
	enum op_axis axis;
	uint32_t sole_application; // Its build plus one, if no other has samples but interrupts.

	// Filled by op_profile_batch(), for a comparison of estimates.
	uint32_t batches;
	bool batches_are_runs;
	double exposures[OP_MOST_BATCHES]; // Of each: its runs, or its seconds.

	struct op_strings strings;
	struct op_name_map image_ids, build_ids;
};

/** That nothing is selected is an error, with the code ESRCH if the spec is to blame. */
struct op_error *op_profile_load(struct op_profile *profile, const struct op_sessions *sessions,
				 const struct op_query *query, const struct op_notices *notices);
void op_profile_release(struct op_profile *profile);

static inline const struct op_profile_event *op_column_event(const struct op_profile *profile,
							     size_t column)
{
	return &profile->events.items[profile->columns.items[column].values[OP_AXIS_EVENT]];
}

static inline struct op_frame op_profile_frame(const struct op_profile *profile, uint32_t node)
{
	return profile->stacks.frames.items[op_node_at(&profile->stacks.nodes, node).frame];
}

static inline uint32_t op_profile_build(const struct op_profile *profile, uint32_t image)
{
	return profile->images.items[image].build;
}

static inline const struct op_profile_image *op_profile_image_at(const struct op_profile *profile,
								 uint32_t node)
{
	return &profile->images.items[op_profile_frame(profile, node).image];
}

static inline bool op_group_is_interrupt(const struct op_profile *profile,
					 const struct op_group *group)
{
	return op_image_is_interrupt(&profile->images.items[group->key.application].info);
}

/** Whether some of its samples were recorded with their callers. */
bool op_profile_has_stacks(const struct op_profile *profile);
/** Drop the groups whose count has been set to 0. */
void op_groups_compact(struct op_groups *groups);

static inline bool op_image_is_original(const struct op_profile_image *image)
{
	return image->origin == OP_FROM_ORIGINAL || image->origin == OP_FROM_ORIGINALS_JIT;
}
