#include "libop/vmlinux.h"

#include "libop/elf_file.h"
#include "libutil/file.h"

struct op_error *op_vmlinux_must_exist(const char *path)
{
	OP_AUTO_FD int fd = op_open_regular(AT_FDCWD, path);
	if (fd >= 0)
		return NULL;
	return op_error_advise(op_error_errno("cannot read the vmlinux file %s", path),
			       "Give the uncompressed kernel image, or no --vmlinux: the kernel is "
			       "then named from kallsyms.");
}

static struct op_error *find_fault(const char *path, const struct op_build_id *kernel)
{
	OP_AUTO_FD int fd = op_open_regular(AT_FDCWD, path);
	if (fd < 0)
		return op_error_errno("cannot read the vmlinux file %s", path);
	OP_SCOPED(op_elf) file = { 0 };
	if (!op_elf_open(&file, fd))
		return op_error_new(ENOEXEC, "%s is compressed, or is no ELF kernel image", path);
	if (!op_elf_has_section(&file, ".symtab"))
		return op_error_new(ENODATA, "%s is stripped of its symbols", path);
	if (!kernel->size)
		return op_error_new(
			ESTALE, "the profiled kernel has no build id to check %s against", path);
	if (!op_build_id_equal(kernel, &file.build_id))
		return op_error_new(
			ESTALE,
			"%s is of another build than the profiled kernel, whose build id is %s",
			path, op_build_id_text(kernel).hex);
	return NULL;
}

struct op_error *op_vmlinux_check(const char *path, const struct op_build_id *kernel,
				  const char *release)
{
	return op_error_advise(
		find_fault(path, kernel),
		"Using kallsyms instead. The right file is /usr/lib/debug/boot/vmlinux-%s "
		"(Debian's package linux-image-%s-dbg), or the vmlinux at the top of the kernel's "
		"build tree.",
		release, release);
}
