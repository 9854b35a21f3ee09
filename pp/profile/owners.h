// Whom a report credits a sample to: its application, or what --by ranks in its place.
#pragma once

#include "pp/profile/profile.h"

// After the first, in the order of their names for --by.
enum op_owner_kind {
	OP_OWNER_APPLICATION, // In one thread, if the groups keep their threads for
			      // OP_SPLIT_CLASSES.
	OP_OWNER_PROCESS,
	OP_OWNER_THREAD,
	OP_OWNER_CGROUP,
	OP_OWNER_USER,
};
extern const char *const op_owner_kind_names[]; // From OP_OWNER_PROCESS on; ends in NULL.

struct op_owner {
	const char *path, *name;      // As reports print it, in full and in short.
	const struct op_build *build; // Of its application. NULL for a cgroup or a user.
	uint32_t tgid, tid;	      // OP_ALL unless they tell owners apart.
};
OP_DEFINE_VECTOR(op_owner_list, struct op_owner)

struct op_owners {
	const struct op_profile *profile;
	enum op_owner_kind kind;
	struct op_owner_list list;
	struct op_id_map ids;
	struct op_strings strings;
};

/** What the profile must be grouped by. */
unsigned int op_grouping_for_owners(enum op_owner_kind kind);
struct op_error *op_owners_init(struct op_owners *owners, const struct op_profile *profile,
				enum op_owner_kind kind);
void op_owners_release(struct op_owners *owners);

/** The application under which the query shows code of `image` in that group. */
uint32_t op_application_of(const struct op_profile *profile, const struct op_group *group,
			   uint32_t image);
/** The index of the group's owner, for code that is shown under the build `application`. */
OP_MUST_CHECK bool op_owner_of(struct op_owners *owners, const struct op_group *group,
			       uint32_t application, uint32_t *ret);
