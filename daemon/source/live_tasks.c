#include "daemon/source/live_tasks.h"

#include <inttypes.h>
#include <limits.h>

#include "daemon/source/live_host.h"
#include "daemon/source/live_maps.h"
#include "libutil/file.h"
#include "libutil/map.h"

#define PF_KTHREAD 0x00200000

struct proc_path {
	char text[64];
};

static struct proc_path proc_path(uint32_t id, const char *file)
{
	struct proc_path path;
	snprintf(path.text, sizeof(path.text), "/proc/%" PRIu32 "/%s", id, file);
	return path;
}

static struct op_error *list_ids(const char *path, struct op_u32s *ids)
{
	OP_SCOPED(op_strings) names = { 0 };
	OP_TRY(op_list_directory(AT_FDCWD, path, &names));
	OP_VECTOR_FOR_EACH(name, &names.list) {
		uint64_t id;
		if (op_parse_u64(*name, 10, &id))
			OP_TRY_ALLOC(op_u32s_push(ids, id));
	}
	return NULL;
}

struct op_error *op_live_check_proc(void)
{
	char self[16] = "";
	uint64_t pid;
	if (readlink("/proc/self", self, sizeof(self) - 1) < 0 ||
	    (op_parse_u64(self, 10, &pid) && pid == (uint64_t)getpid()))
		return NULL;
	return op_error_advise(op_error_new(ESRCH, "/proc shows another pid namespace than ours, "
						   "so its numbers are of other processes"),
			       "Mount this namespace's own: `mount -t proc proc /proc`, or "
			       "`unshare --mount-proc`.");
}

struct op_error *op_live_processes(struct op_u32s *pids)
{
	return op_error_advise(list_ids("/proc", pids), "Mount procfs on /proc.");
}

struct op_error *op_live_threads(uint32_t pid, struct op_u32s *tids)
{
	OP_AUTO(op_error) *err = list_ids(proc_path(pid, "task").text, tids);
	return err && err->code == ENOMEM ? OP_TAKE(err) : NULL;
}

bool op_live_read_thread(uint32_t pid, uint32_t tid, struct op_thread_state *ret)
{
	char file[32], line[1024];
	snprintf(file, sizeof(file), "task/%" PRIu32 "/stat", tid);
	op_read_line(proc_path(pid, file).text, line, sizeof(line));
	// The name is in parentheses, and may hold anything.
	char *name = strchr(line, '('), *rest = strrchr(line, ')');
	if (!name || !rest || rest < name || !rest[1])
		return false;
	*rest = 0;
	rest += 2;
	snprintf(ret->name, sizeof(ret->name), "%s", name + 1);
	// Numbered as in proc(5).
	const char *fields[40];
	for (size_t i = 3; i < OP_COUNT(fields); i++)
		fields[i] = rest ? strsep(&rest, " ") : "";
	ret->letter = *fields[3];
	ret->cpu = strtoul(fields[39], NULL, 10);
	ret->is_dead = *fields[3] == 'Z' || *fields[3] == 'X';
	ret->parent_pid = strtoul(fields[4], NULL, 10);
	ret->is_kernel_thread = strtoul(fields[9], NULL, 10) & PF_KTHREAD;
	ret->start_time = strtoull(fields[22], NULL, 10) * (OP_SECOND / sysconf(_SC_CLK_TCK));
	return true;
}

static bool read_status_number(uint32_t id, const char *key, uint32_t *ret)
{
	char status[1024], value[64];
	op_read_line(proc_path(id, "status").text, status, sizeof(status));
	if (!op_find_field(status, key, value, sizeof(value)))
		return false;
	*ret = strtoul(value, NULL, 10);
	return true;
}

static bool descends_from(const struct op_id_map *parents, const struct op_id_map *roots,
			  uint32_t pid)
{
	// Bounded, as pids that were reused during the scan could make a loop.
	for (size_t steps = 0; steps <= parents->count && pid != (uint32_t)getpid(); steps++) {
		if (op_id_map_find(roots, pid))
			return true;
		const uint32_t *parent = op_id_map_find(parents, pid);
		if (!parent)
			break;
		pid = *parent;
	}
	return false;
}

struct op_error *op_live_add_descendants(struct op_u32s *pids)
{
	OP_SCOPED(op_u32s) all = { 0 };
	OP_SCOPED(op_id_map) parents = { 0 };
	OP_SCOPED(op_id_map) roots = { 0 };
	OP_TRY(op_live_processes(&all));
	OP_VECTOR_FOR_EACH(pid, pids)
		OP_TRY_ALLOC(op_id_map_put(&roots, *pid, 0));
	OP_VECTOR_FOR_EACH(pid, &all) {
		uint32_t parent;
		if (read_status_number(*pid, "PPid:", &parent))
			OP_TRY_ALLOC(op_id_map_put(&parents, *pid, parent));
	}
	OP_VECTOR_FOR_EACH(pid, &all)
		if (!op_id_map_find(&roots, *pid) && descends_from(&parents, &roots, *pid))
			OP_TRY_ALLOC(op_u32s_push(pids, *pid));
	return NULL;
}

uint32_t op_live_process_of(uint32_t tid)
{
	uint32_t pid;
	return read_status_number(tid, "Tgid:", &pid) ? pid : 0;
}

bool op_live_user_of(uint32_t pid, uint32_t *ret)
{
	return read_status_number(pid, "Uid:", ret);
}

static struct op_error *describe_thread(uint32_t pid, uint32_t tid,
					const struct op_thread_state *state, struct op_sink *sink)
{
	struct op_record record = {
		.type = OP_RECORD_FORK, .time = state->start_time, .pid = pid, .tid = tid
	};
	record.fork.parent_pid = record.fork.parent_tid = tid == pid ? state->parent_pid : pid;
	record.fork.is_kernel_thread = state->is_kernel_thread;
	OP_TRY(sink->take(sink, &record));
	record.type = tid == pid && !state->is_kernel_thread ? OP_RECORD_EXEC : OP_RECORD_NAME;
	record.name = state->name;
	return sink->take(sink, &record);
}

struct op_error *op_live_describe_leader(uint32_t pid, struct op_sink *sink)
{
	struct op_thread_state leader = { 0 };
	if (!op_read_line(proc_path(pid, "comm").text, leader.name, sizeof(leader.name)) ||
	    !read_status_number(pid, "PPid:", &leader.parent_pid))
		return NULL;
	return describe_thread(pid, pid, &leader, sink);
}

struct op_error *op_live_describe_process(uint32_t pid, struct op_sink *sink)
{
	struct op_thread_state leader, state;
	OP_SCOPED(op_u32s) tids = { 0 };
	OP_TRY(op_live_threads(pid, &tids));
	if (!op_live_read_thread(pid, pid, &leader) || (leader.is_dead && tids.count <= 1))
		return NULL;
	OP_TRY(describe_thread(pid, pid, &leader, sink));
	// A leader that has ended before its threads shows no mappings.
	uint32_t living = leader.is_dead ? 0 : pid;
	OP_VECTOR_FOR_EACH(tid, &tids) {
		if (*tid == pid || !op_live_read_thread(pid, *tid, &state) || state.is_dead)
			continue;
		OP_TRY(describe_thread(pid, *tid, &state, sink));
		living = living ? living : *tid;
	}
	return leader.is_kernel_thread || !living ? NULL :
						    op_live_describe_mappings(pid, living, sink);
}

struct op_error *op_live_describe_owner(uint32_t pid, struct op_sink *sink)
{
	char groups[2 * PATH_MAX], cgroup[PATH_MAX] = "";
	struct op_record record = {
		.type = OP_RECORD_OWNER, .pid = pid, .tid = pid, .owner.cgroup = cgroup
	};
	if (!op_live_user_of(pid, &record.owner.uid))
		return NULL;
	op_read_line(proc_path(pid, "cgroup").text, groups, sizeof(groups));
	op_find_field(groups, "0:", cgroup, sizeof(cgroup));
	return sink->take(sink, &record);
}
