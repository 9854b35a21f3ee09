// The one model behind every report: the selected samples of some sessions, grouped.
#pragma once

#include "libdb/causes.h"
#include "libdb/stack_table.h"
#include "pp/profile/sessions.h"

#define OP_BPF_IMAGE "[bpf]"

/** One version of one binary, or one region. */
struct op_profile_image {
	struct op_image_info info;
	const char *store, *kernel_release;
	const char *vmlinux;	   // As named when recording, right or not; or NULL.
	uint32_t build;		   // What it is shown as. Copies of one build at one path share it.
	unsigned int matched_tags; // A bit for each enum op_tag with a term that it matches.
};
OP_DEFINE_VECTOR(op_profile_images, struct op_profile_image)

struct op_build {
	uint32_t image;		 // The first of its images.
	const char *path, *name; // As reports print it, in full and in short.
};
OP_DEFINE_VECTOR(op_builds, struct op_build)
OP_DEFINE_VECTOR(op_profile_tasks, struct op_task_info)

/** What a view wants kept apart, beside application and stack. */
enum op_grouping {
	OP_BY_EVENT = 1,
	OP_BY_TASK = 2,
	OP_BY_CPU = 4,
	OP_BY_RUN = 8,
	OP_BY_STATE = 16,
	OP_BY_STEP = 32,
	OP_BY_CALLERS = 64, // Without it, a stack is only its innermost frame and its root.
};

/** A key that was not asked for is 0. */
struct op_group_key {
	uint64_t time;		     // Where the step starts, on the wall clock.
	uint32_t application, stack; // The executable's image, and a node.
	uint32_t event, task, cpu, run, state;
	uint32_t cut;
};

struct op_group {
	struct op_group_key key;
	struct op_amount amount;
};
OP_DEFINE_VECTOR(op_groups, struct op_group)

struct op_profile_event {
	struct op_event event;
	double duration; // Of the segments that have it, in seconds.
	uint64_t selected_samples;
	struct op_event_time time;
};
OP_DEFINE_VECTOR(op_profile_events, struct op_profile_event)

/** Of the sessions as a whole, whatever was selected. */
struct op_circumstances {
	struct op_recording newest; // Its separation is the default view.
	size_t segments, incomplete, live, damaged;
	bool lacks_nmi; // Some segment's samples came by ordinary interrupts.
	uint64_t duration, first_wall, last_wall;
	uint64_t recorded;
	uint64_t tallies[OP_TALLIES];
	struct op_coverage coverage;
};

/** Which frames of a sample must match the spec's images for it to be selected. */
enum op_image_rule {
	OP_MATCH_LEAF,	    // The innermost, under the application that the default view gives it.
	OP_MATCH_PROCESS,   // The innermost, under its real application.
	OP_MATCH_ANY_FRAME, // The view then asks op_profile_shows() of each frame.
};

struct op_query {
	struct op_spec *spec; // Its terms get marked as they match.
	unsigned int grouping;
	enum op_image_rule image_rule;
	bool exclude_dependent;
};

/** A zeroed one is empty. */
struct op_profile {
	struct op_query query;
	struct op_profile_events events; // Those with selected samples, in the order of columns.
	struct op_profile_images images;
	struct op_builds builds;
	struct op_profile_tasks tasks; // Only with OP_BY_TASK.
	struct op_stack_table stacks;
	struct op_groups groups;
	struct op_circumstances circumstances;
	uint32_t sole_application; // Its build plus one, if no other has samples but interrupts.

	struct op_strings strings;
	struct op_name_map image_ids, build_ids;
};

/** That nothing is selected is an error, with the code ESRCH if the spec is to blame. */
struct op_error *op_profile_load(struct op_profile *profile, const struct op_sessions *sessions,
				 const struct op_query *query, const struct op_notices *notices);
void op_profile_release(struct op_profile *profile);

static inline struct op_frame op_profile_frame(const struct op_profile *profile, uint32_t node)
{
	return profile->stacks.frames.items[op_node_at(&profile->stacks.nodes, node).frame];
}

static inline uint32_t op_profile_build(const struct op_profile *profile, uint32_t image)
{
	return profile->images.items[image].build;
}
