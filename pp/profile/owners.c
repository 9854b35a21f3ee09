#include "pp/profile/owners.h"

#include <inttypes.h>
#include <pwd.h>
#include <sys/utsname.h>

#include "pp/profile/selection.h"

const char *const op_owner_kind_names[] = { "process", "thread", "cgroup", "user", NULL };

unsigned int op_grouping_for_owners(enum op_owner_kind kind)
{
	return kind >= OP_OWNER_CGROUP ? OP_BY_TASK :
	       kind		       ? OP_BY_TASK | OP_BY_TGID | OP_BY_TID :
					 0;
}

void op_owners_release(struct op_owners *owners)
{
	op_owner_list_release(&owners->list);
	op_id_map_release(&owners->ids);
	op_strings_release(&owners->strings);
}

uint32_t op_application_of(const struct op_profile *profile, const struct op_group *group,
			   uint32_t image)
{
	uint32_t application = group->key.application;
	return op_profile_build(profile, profile->query.merge & OP_MERGE_LIB ?
						 op_shown_image(profile, application, image) :
						 op_shown_application(profile, application, image));
}

// NULL in the original's sessions.
static const struct op_task_info *task_of(const struct op_profile *profile,
					  const struct op_group *group)
{
	return op_image_is_original(&profile->images.items[group->key.application]) ?
		       NULL :
		       &profile->tasks.items[group->key.task];
}

static uint64_t key_of(const struct op_owners *owners, const struct op_group *group,
		       uint32_t application)
{
	const struct op_profile *profile = owners->profile;
	if (!owners->kind)
		return op_hash_pair(application, profile->query.split == OP_SPLIT_CLASSES ?
							 op_pack(group->key.tgid, group->key.tid) :
							 0);
	uint32_t program = op_profile_build(profile, group->key.application);
	if (op_group_is_interrupt(profile, group))
		return op_pack(program, OP_ALL);
	if (owners->kind == OP_OWNER_CGROUP)
		return op_hash_string(task_of(profile, group)->cgroup);
	if (owners->kind == OP_OWNER_USER)
		return op_pack(OP_ALL, task_of(profile, group)->uid);
	return op_pack(program, owners->kind == OP_OWNER_THREAD ? group->key.tid : group->key.tgid);
}

// Another machine gives its numbers to other people.
static char *name_user(const struct op_profile *profile, uint32_t uid)
{
	struct utsname here;
	if (uid == OP_UNKNOWN_UID)
		return strdup("[unknown]");
	const struct passwd *user =
		uname(&here) == 0 && strcmp(here.nodename,
					    profile->circumstances.newest.host.name) == 0 ?
			getpwuid(uid) :
			NULL;
	return user ? op_format("%s (uid:%" PRIu32 ")", user->pw_name, uid) :
		      op_format("uid:%" PRIu32, uid);
}

static char *name_owner(const struct op_owners *owners, const struct op_group *group,
			const char *program)
{
	const struct op_task_info *task = task_of(owners->profile, group);
	switch (owners->kind) {
	case OP_OWNER_THREAD:
		return op_format("%s (tid:%" PRIu32 ")", task && *task->name ? task->name : program,
				 group->key.tid);
	case OP_OWNER_CGROUP:
		return strdup(*task->cgroup ? task->cgroup : "[unknown]");
	case OP_OWNER_USER:
		return name_user(owners->profile, task->uid);
	default: {
		// A kernel thread has no program.
		bool is_kernel = op_image_is_kernel(
			owners->profile->images.items[group->key.application].info.kind);
		return op_format("%s (tgid:%" PRIu32 ")", is_kernel && task ? task->name : program,
				 group->key.tgid);
	}
	}
}

static bool describe(struct op_owners *owners, const struct op_group *group, uint32_t application,
		     struct op_owner *ret)
{
	const struct op_profile *profile = owners->profile;
	const struct op_build *build =
		&profile->builds
			 .items[owners->kind ? op_profile_build(profile, group->key.application) :
					       application];
	*ret = (struct op_owner){ build->path, build->name, build, OP_ALL, OP_ALL };
	if (profile->query.split == OP_SPLIT_CLASSES) {
		ret->tgid = group->key.tgid;
		ret->tid = group->key.tid;
	}
	if (!owners->kind || op_group_is_interrupt(profile, group))
		return true;
	OP_AUTO_FREE char *path = name_owner(owners, group, build->path);
	OP_AUTO_FREE char *name = name_owner(owners, group, build->name);
	ret->build = owners->kind < OP_OWNER_CGROUP ? build : NULL;
	return path && name && (ret->path = op_strings_keep(&owners->strings, path)) &&
	       (ret->name = op_strings_keep(&owners->strings, name));
}

bool op_owner_of(struct op_owners *owners, const struct op_group *group, uint32_t application,
		 uint32_t *ret)
{
	uint32_t *known = op_id_map_insert(&owners->ids, key_of(owners, group, application));
	struct op_owner owner;
	if (!known || (!*known && !(describe(owners, group, application, &owner) &&
				    op_owner_list_push(&owners->list, owner))))
		return false;
	*known = *known ? *known : owners->list.count;
	*ret = *known - 1;
	return true;
}

static struct op_error *check_groups(const struct op_owners *owners)
{
	const struct op_profile *profile = owners->profile;
	const char *kind = op_owner_kind_names[owners->kind - 1];
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		enum op_origin origin = profile->images.items[group->key.application].origin;
		if (origin == OP_FROM_SEGMENT ||
		    (origin != OP_FROM_FOLDED && owners->kind < OP_OWNER_CGROUP &&
		     group->key.tgid != OP_ALL))
			continue;
		return op_error_advise(op_error_new(ENODATA,
						    "%s do not say which %s a sample belongs to",
						    origin == OP_FROM_FOLDED ?
							    "folded stacks" :
							    "these files of the original OProfile",
						    kind),
				       "Leave out --by, or record again with operf.");
	}
	return NULL;
}

// A thread that renames itself is several tasks. It goes by the name that has the most samples.
static struct op_error *name_threads(struct op_owners *owners)
{
	const struct op_profile *profile = owners->profile;
	OP_SCOPED(op_u64s) by_task = { 0 };
	OP_SCOPED(op_u64s) most = { 0 }; // By owner.
	OP_TRY_ALLOC(op_u64s_extend(&by_task, profile->tasks.count + 1));
	OP_VECTOR_FOR_EACH(group, &profile->groups)
		by_task.items[group->key.task] += group->amount.count;
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		uint32_t owner;
		OP_TRY_ALLOC(op_owner_of(owners, group, 0, &owner) &&
			     op_u64s_extend(&most, owner + 1));
		if (by_task.items[group->key.task] <= most.items[owner])
			continue;
		most.items[owner] = by_task.items[group->key.task];
		OP_TRY_ALLOC(describe(owners, group, 0, &owners->list.items[owner]));
	}
	return NULL;
}

struct op_error *op_owners_init(struct op_owners *owners, const struct op_profile *profile,
				enum op_owner_kind kind)
{
	*owners = (struct op_owners){ .profile = profile, .kind = kind };
	if (kind)
		OP_TRY(check_groups(owners));
	return kind == OP_OWNER_THREAD ? name_threads(owners) : NULL;
}
