#include "daemon/source/live_host.h"

#include <sys/utsname.h>

#include "libutil/file.h"
#include "libutil/ranges.h"

#define INITIAL_PID_NAMESPACE 0xeffffffc // PROC_PID_INIT_INO

bool op_find_field(const char *text, const char *key, char *value, size_t size)
{
	const char *line = text;
	while (!op_starts_with(line, key)) {
		line = strchr(line, '\n');
		if (!line)
			return false;
		line++;
	}
	line += strlen(key);
	line += strspn(line, " \t:");
	snprintf(value, size, "%.*s", (int)strcspn(line, "\n"), line);
	return true;
}

long op_live_sysctl(const char *name, long otherwise)
{
	char path[128], value[32];
	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	return op_read_line(path, value, sizeof(value)) ? strtol(value, NULL, 10) : otherwise;
}

static void describe_cpu(struct op_host *host)
{
	char first_cpu[1024], value[32];
	op_read_line("/proc/cpuinfo", first_cpu, sizeof(first_cpu));
	if (!op_find_field(first_cpu, "model name", host->cpu_name, sizeof(host->cpu_name)))
		snprintf(host->cpu_name, sizeof(host->cpu_name), "%s", host->machine);
	// The busy CPUs are the sampled ones, and they run near their top speed.
	if (op_read_line("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", value,
			 sizeof(value)))
		host->cpu_khz = strtoull(value, NULL, 10);
	else if (op_find_field(first_cpu, "cpu MHz", value, sizeof(value)))
		host->cpu_khz = (uint64_t)(strtod(value, NULL) * 1000);
}

void op_live_boot_id(struct op_host *host)
{
	op_read_line("/proc/sys/kernel/random/boot_id", host->boot_id, sizeof(host->boot_id));
}

struct op_host op_live_host(void)
{
	struct op_host host = { .cpu_count = sysconf(_SC_NPROCESSORS_ONLN) };
	struct utsname names;
	uname(&names);
	snprintf(host.name, sizeof(host.name), "%s", names.nodename);
	snprintf(host.kernel_release, sizeof(host.kernel_release), "%s", names.release);
	snprintf(host.machine, sizeof(host.machine), "%s", names.machine);
	op_live_boot_id(&host);
	describe_cpu(&host);
	return host;
}

struct op_error *op_live_cpus(struct op_u32s *online)
{
	char list[4096];
	if (!op_read_line("/sys/devices/system/cpu/online", list, sizeof(list)))
		return op_error_advise(op_error_errno("cannot tell which CPUs are online"),
				       "Mount sysfs on /sys.");
	struct op_range range;
	for (const char *at = list; op_next_range(&at, &range);)
		for (uint64_t cpu = range.first; cpu <= range.last; cpu++)
			OP_TRY_ALLOC(op_u32s_push(online, cpu));
	return NULL;
}

bool op_live_has_hosts_pids(void)
{
	struct stat namespace;
	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == INITIAL_PID_NAMESPACE;
}

uint64_t op_live_clock_offset(void)
{
	char offsets[256], value[64], *rest;
	op_read_line("/proc/self/timens_offsets", offsets, sizeof(offsets));
	if (!op_find_field(offsets, "monotonic", value, sizeof(value)))
		return 0;
	uint64_t seconds = strtoll(value, &rest, 10);
	return seconds * OP_SECOND + strtoull(rest, NULL, 10);
}
