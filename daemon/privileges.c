#include "daemon/privileges.h"

#include <grp.h>
#include <sys/capability.h>
#include <sys/prctl.h>

#include "libutil/file.h"

#define BIT(capability) (UINT64_C(1) << (capability))
// doc/security.md says what each is for.
#define FOR_RECORDING                                                                            \
	(BIT(CAP_SYS_ADMIN) | BIT(CAP_SYS_PTRACE) | BIT(CAP_DAC_READ_SEARCH) | BIT(CAP_SYSLOG) | \
	 BIT(CAP_IPC_LOCK))
// A container may give these parts of CAP_SYS_ADMIN in its place.
#define PARTS_OF_SYS_ADMIN (BIT(CAP_PERFMON) | BIT(CAP_CHECKPOINT_RESTORE))

static void free_capabilities(cap_t *set)
{
	cap_free(*set);
}

static bool has(cap_t set, cap_value_t capability)
{
	cap_flag_value_t value;
	return cap_get_flag(set, capability, CAP_EFFECTIVE, &value) == 0 && value == CAP_SET;
}

// As when sudo is given a directory in its caller's home, or one that their operf has used.
static bool has_foreign_parts(int dir)
{
	const char *const parts[] = { ".", OP_IMAGES_DIR, OP_SAMPLES_DIR "/" OP_CURRENT_SESSION };
	struct stat status;
	for (size_t i = 0; i < OP_COUNT(parts); i++)
		if (fstatat(dir, parts[i], &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    (status.st_uid != geteuid() || !(status.st_mode & S_IWUSR)))
			return true;
	return false;
}

// A member may give its own files to the group, with no capability.
static bool join(gid_t group)
{
	return group == getegid() || setgroups(1, &group) == 0;
}

static struct op_error *refusal(void)
{
	return op_error_advise(op_error_errno("cannot give up capabilities"),
			       "Let the daemon call capset and prctl, if a filter forbids them.");
}

struct op_error *op_shed_privileges(const struct op_session_dir *dir)
{
	__attribute__((cleanup(free_capabilities))) cap_t set = cap_get_proc();
	if (!set)
		return refusal();
	uint64_t kept = FOR_RECORDING | (has(set, CAP_SYS_ADMIN) ? 0 : PARTS_OF_SYS_ADMIN);
	if (!join(op_session_dir_access(dir)->gid))
		kept |= BIT(CAP_CHOWN);
	if (has_foreign_parts(op_session_dir_fd(dir)))
		kept |= BIT(CAP_CHOWN) | BIT(CAP_DAC_OVERRIDE);

	bool may_bound = has(set, CAP_SETPCAP);
	for (cap_value_t capability = 0; capability < cap_max_bits(); capability++) {
		if (kept & BIT(capability))
			continue;
		if (may_bound && cap_drop_bound(capability))
			return refusal();
		cap_set_flag(set, CAP_EFFECTIVE, 1, &capability, CAP_CLEAR);
		cap_set_flag(set, CAP_PERMITTED, 1, &capability, CAP_CLEAR);
	}
	// Root would otherwise get them back at an exec.
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || cap_clear_flag(set, CAP_INHERITABLE) ||
	    cap_set_proc(set))
		return refusal();
	return NULL;
}
