#include "daemon/source/driver_module.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "daemon/source/live_host.h"
#include "kernel/stream.h"
#include "libutil/child.h"
#include "libutil/file.h"

#define MODULE "oprofile"
#define VERSION_FILE "stream_version"
#define OR_USE_PERF "Or use perf_event, with: opcontrol --source=perf"

struct driver_path {
	char text[64];
};

static struct driver_path driver_path(const char *name)
{
	struct driver_path path;
	snprintf(path.text, sizeof(path.text), OP_DRIVER_DIR "/%s", name);
	return path;
}

struct op_error *op_driver_get(const char *name, uint64_t *ret)
{
	char text[32];
	*ret = 0;
	errno = EBADMSG;
	if (op_read_line(driver_path(name).text, text, sizeof(text)) && op_parse_u64(text, 10, ret))
		return NULL;
	return op_error_advise(op_error_errno("cannot read %s", driver_path(name).text),
			       "Load the driver afresh, with `opcontrol --deinit` and `opcontrol "
			       "--init`.");
}

struct op_error *op_driver_set(const char *name, uint64_t value)
{
	OP_AUTO_FD int fd = open(driver_path(name).text, O_WRONLY | O_CLOEXEC);
	if (fd >= 0 && dprintf(fd, "%" PRIu64 "\n", value) > 0)
		return NULL;
	return op_error_errno("the driver refuses %" PRIu64 " for %s", value,
			      driver_path(name).text);
}

struct op_error *op_driver_open_buffer(int *ret)
{
	*ret = open(driver_path("buffer").text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (*ret >= 0)
		return NULL;
	return op_error_advise(op_error_errno("cannot open " OP_DRIVER_DIR "/buffer"),
			       "It takes one reader, who must be root; " OP_DRIVER_DIR
			       "/reader has the pid of any other.");
}

int op_driver_open_cookie(uint64_t cookie)
{
	OP_AUTO_FD int fd = cookie ? open(driver_path("cookie").text, O_RDONLY | O_CLOEXEC) : -1;
	return fd < 0 ? -1 : ioctl(fd, OPROFILE_OPEN_COOKIE, &cookie);
}

static bool is_loaded(void)
{
	return access("/sys/module/" MODULE "/initstate", F_OK) == 0;
}

static bool is_mounted(void)
{
	return access(driver_path(VERSION_FILE).text, F_OK) == 0;
}

static struct op_error *run_modprobe(void)
{
	if (access("/proc/modules", F_OK))
		return op_error_advise(op_error_new(ENODEV, "cannot load the " MODULE " driver: "
							    "this kernel takes no modules"),
				       "Boot one that does. " OR_USE_PERF);
	// The daemon may not. Its child would also close the users' files that it has open, and
	// could hang in that.
	if (prctl(PR_CAPBSET_READ, CAP_SYS_MODULE) == 0)
		return op_error_advise(op_error_new(ENODEV,
						    "cannot load the " MODULE
						    " driver: this process lacks CAP_SYS_MODULE"),
				       "Run `opcontrol --init` as root on the host. " OR_USE_PERF);
	// sbin is often not in the PATH.
	char *program = access("/sbin/modprobe", X_OK) ? "modprobe" : "/sbin/modprobe";
	OP_SCOPED(op_buffer) complaint = { 0 };
	// modprobe passes on what the kernel's command line has for the module, long after the
	// boot.
	OP_AUTO(op_error) *err =
		op_run_child((char *const[]){ program, MODULE, "boot=0", NULL }, &complaint);
	if (is_loaded())
		return NULL;
	const char *why = err ? err->cause : op_buffer_text(&complaint);
	return op_error_advise(op_error_new(ENODEV, "cannot load the " MODULE " driver: %.*s",
					    (int)strcspn(*why ? why : "modprobe did nothing", "\n"),
					    *why ? why : "modprobe did nothing"),
			       "Build it for Linux %s with `configure --with-linux`, and run `make "
			       "install-driver` or `insmod kernel/" MODULE
			       ".ko`; under Secure Boot, sign it. " OR_USE_PERF,
			       op_live_host().kernel_release);
}

static struct op_error *check_version(void)
{
	uint64_t version;
	OP_TRY(op_driver_get(VERSION_FILE, &version));
	// The module has its say too, and logs it.
	OP_AUTO(op_error) *err = op_driver_set(VERSION_FILE, OPROFILE_STREAM_VERSION);
	if (version == OPROFILE_STREAM_VERSION)
		return op_error_advise(OP_TAKE(err), "Run as root on the host. " OR_USE_PERF);
	return op_error_advise(
		op_error_new(EPROTO,
			     "the loaded " MODULE " module has stream version %" PRIu64
			     ", and oprofiled reads version %d",
			     version, OPROFILE_STREAM_VERSION),
		"Run `opcontrol --deinit`, and install the module of this release. " OR_USE_PERF);
}

struct op_error *op_driver_load(void)
{
	// The driver gives the host's pids, which would name strangers in another /proc.
	if (geteuid() != 0 || !op_live_has_hosts_pids())
		return op_error_advise(op_error_new(ENODEV,
						    "cannot use the " MODULE " driver: it is "
						    "only for root, outside of containers"),
				       "Run as root on the host. " OR_USE_PERF);
	if (!is_mounted() && !is_loaded())
		OP_TRY(run_modprobe());
	// Another process may be mounting it too.
	if (!is_mounted() && ((mkdir(OP_DRIVER_DIR, 0755) && errno != EEXIST) ||
			      (mount("oprofilefs", OP_DRIVER_DIR, "oprofilefs",
				     MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) &&
			       errno != EBUSY)))
		return op_error_advise(op_error_errno("cannot mount oprofilefs on " OP_DRIVER_DIR),
				       "Check that /dev can be written. " OR_USE_PERF);
	return check_version();
}

bool op_driver_holds_boot(void)
{
	char was_asked[4];
	uint64_t holds = 0, reader = 0;
	if (!op_read_line(OP_DRIVER_PARAMETERS "/boot", was_asked, sizeof(was_asked)) ||
	    *was_asked != 'Y')
		return false;
	// Whoever opens a source next is told why the driver is of no use.
	OP_AUTO(op_error) *err = op_driver_load();
	err = err ? err : op_driver_get("boot", &holds);
	err = err ? err : op_driver_get("reader", &reader);
	return !err && holds && !reader;
}

struct op_error *op_driver_unload(void)
{
	if (!is_loaded() || !op_live_has_hosts_pids())
		return NULL;
	if (is_mounted() && umount(OP_DRIVER_DIR))
		return op_error_advise(
			op_error_errno("cannot unmount " OP_DRIVER_DIR),
			"End whatever uses it: the file `reader` there has the pid of "
			"another daemon, if any.");
	rmdir(OP_DRIVER_DIR);
	if (syscall(SYS_delete_module, MODULE, O_NONBLOCK) == 0 || errno == ENOENT)
		return NULL;
	errno = errno == EAGAIN ? EBUSY : errno;
	return op_error_advise(op_error_errno("cannot unload the " MODULE " driver"),
			       "Unload the modules that `lsmod` lists as its users, and unmount "
			       "oprofilefs wherever else it is, in other mount namespaces too.");
}
