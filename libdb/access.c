#include "libdb/access.h"

#include <grp.h>
#include <pwd.h>
#include <sys/xattr.h>

#include "libutil/file.h"

#define PRIVATE_DIRECTORY 0700
#define PRIVATE_FILE 0600

struct op_access op_access_for_daemon(void)
{
	const struct group *group = getgrnam(OP_GROUP);
	return (struct op_access){
		.uid = geteuid(),
		.gid = group ? group->gr_gid : getegid(),
		.directory_mode = group ? 0750 : PRIVATE_DIRECTORY,
		.file_mode = group ? 0640 : PRIVATE_FILE,
		.copy_mode = group ? 0640 : PRIVATE_FILE,
		.is_enforced = true,
		.reader.uid = OP_NO_ID,
	};
}

static bool id_from_environment(const char *name, unsigned int *ret)
{
	const char *text = getenv(name);
	uint64_t id;
	if (!text || !op_parse_u64(text, 10, &id) || id >= OP_NO_ID)
		return false;
	*ret = id;
	return true;
}

static void find_groups(struct op_reader *reader, gid_t primary)
{
	const struct passwd *account = getpwuid(reader->uid);
	reader->groups[0] = primary;
	int count = account ? OP_READER_GROUPS : 1;
	if (account)
		getgrouplist(account->pw_name, primary, reader->groups, &count);
	reader->group_count = OP_MIN(count, OP_READER_GROUPS);
}

struct op_access op_access_for_user(bool is_system_wide)
{
	mode_t mask = umask(077);
	umask(mask);
	struct op_access access = {
		.uid = OP_NO_ID,
		.gid = OP_NO_ID,
		.directory_mode = 0777 & ~mask,
		.file_mode = is_system_wide ? PRIVATE_FILE : 0666 & ~mask,
		.reader.uid = OP_NO_ID,
	};
	access.copy_mode = access.file_mode;
	uid_t uid;
	gid_t gid;
	if (geteuid() == 0 && id_from_environment("SUDO_UID", &uid) &&
	    id_from_environment("SUDO_GID", &gid) && uid) {
		access.uid = access.reader.uid = uid;
		access.gid = gid;
		access.copy_mode = PRIVATE_FILE;
		find_groups(&access.reader, gid);
	}
	return access;
}

bool op_access_apply(const struct op_access *access, int fd, mode_t mode)
{
	// Filesystems without owners refuse both, which matters only for the daemon.
	bool applied = fchown(fd, access->uid, access->gid) == 0;
	applied &= fchmod(fd, mode) == 0;
	return applied || !access->is_enforced;
}

static bool is_in_group(const struct op_reader *reader, gid_t gid)
{
	for (int i = 0; i < reader->group_count; i++)
		if (reader->groups[i] == gid)
			return true;
	return false;
}

// `wanted` is in the bits of "others".
static bool permits(const struct op_reader *reader, int fd, mode_t wanted)
{
	struct stat status;
	if (fstat(fd, &status) || S_ISLNK(status.st_mode))
		return false;
	if (reader->uid == status.st_uid)
		return (status.st_mode >> 6 & wanted) == wanted;
	// An access list may shut out someone whom the mode lets in.
	if (getxattr(op_link_to(fd).path, "system.posix_acl_access", NULL, 0) > 0)
		return false;
	mode_t for_group = status.st_mode >> 3, for_others = status.st_mode;
	if (reader->uid == OP_NO_ID)
		return (for_group & for_others & wanted) == wanted;
	return ((is_in_group(reader, status.st_gid) ? for_group : for_others) & wanted) == wanted;
}

// By descriptors, so that a directory cannot be swapped for a link between two checks.
bool op_reader_may_open(const struct op_reader *reader, const char *path, int fd)
{
	OP_AUTO_FREE char *real_path = realpath(path, NULL);
	if (!real_path)
		return false;
	// A directory that cannot be listed may be guarding its files by their names.
	mode_t wanted = reader->uid == OP_NO_ID ? S_IROTH | S_IXOTH : S_IXOTH;
	OP_AUTO_FD int place = open("/", O_PATH | O_CLOEXEC);
	for (char *rest = real_path + 1; rest;) {
		if (!permits(reader, place, wanted))
			return false;
		OP_AUTO_FD int dir = place;
		place = openat(dir, strsep(&rest, "/"), O_PATH | O_CLOEXEC | O_NOFOLLOW);
	}
	struct stat opened, named;
	return fstat(fd, &opened) == 0 && fstat(place, &named) == 0 &&
	       opened.st_dev == named.st_dev && opened.st_ino == named.st_ino &&
	       permits(reader, place, S_IROTH);
}

struct op_error *op_advise_on_access(struct op_error *err)
{
	if (!err || err->code != EACCES)
		return err;
	return op_error_advise(
		err, "Run as root. The daemon's sessions are also open to the group " OP_GROUP
		     ": have root run `groupadd -f " OP_GROUP "; usermod -aG " OP_GROUP
		     " $USER`, log in again, and restart the daemon.");
}
