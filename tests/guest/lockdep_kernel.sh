# shellcheck shell=bash disable=SC2154
# Builds a small Linux 6.1 with the checks that Debian's kernels lack: lockdep, sleeping in atomic
# context, and kmemleak. It also has a vmlinux with lines, and on arm64, NMIs.

readonly LOCKDEP_OPTIONS=(
	64BIT SMP HOTPLUG_CPU MODULES MODULE_UNLOAD PRINTK TTY BLK_DEV_INITRD BINFMT_ELF BINFMT_SCRIPT
	PROC_FS SYSFS PROC_SYSCTL DEVTMPFS SHMEM TMPFS MULTIUSER FUTEX EPOLL SIGNALFD EVENTFD
	FILE_LOCKING POSIX_TIMERS HIGH_RES_TIMERS NAMESPACES NET UNIX SLUB PREEMPT PERF_EVENTS
	KALLSYMS KPROBES FTRACE ENABLE_DEFAULT_TRACERS RELOCATABLE RANDOMIZE_BASE BUG DEBUG_KERNEL
	DEBUG_FS PROVE_LOCKING DEBUG_ATOMIC_SLEEP DEBUG_LIST DEBUG_KMEMLEAK DEBUG_OBJECTS
	DEBUG_OBJECTS_FREE DEBUG_OBJECTS_TIMERS DEBUG_INFO_DWARF4 DEBUG_INFO_REDUCED
	SERIAL_AMBA_PL011 SERIAL_AMBA_PL011_CONSOLE ARM_PMU HW_PERF_EVENTS ARM64_PSEUDO_NMI
	IA32_EMULATION SERIAL_8250 SERIAL_8250_CONSOLE PCI ACPI UNWINDER_ORC KERNEL_GZIP
)

build_lockdep_kernel() {
	local arch=$1 dir=$guests/$1-lockdep source=$guests/linux-source-6.1 image=arch/x86/boot/bzImage
	[ ! -e "$dir/vmlinuz" ] || return 0
	[ "$arch" = amd64 ] || image=arch/arm64/boot/Image
	if [ ! -d "$source" ]; then
		unpack amd64 "$source.part" linux-source-6.1
		tar -C "$source.part" -xf "$source.part/usr/src/linux-source-6.1.tar.xz"
		mv "$source.part/linux-source-6.1" "$source"
		rm -r "$source.part"
	fi
	echo "building a kernel with lockdep for $arch" >&2
	mkdir -p "$dir/headers"
	local make=(logged "$dir/build.log" kbuild "$arch" -C "$source" O="$dir/headers") option
	"${make[@]}" tinyconfig
	for option in "${LOCKDEP_OPTIONS[@]}"; do
		"$source/scripts/config" --file "$dir/headers/.config" --enable "$option"
	done
	"$source/scripts/config" --file "$dir/headers/.config" -d SLOB -d PREEMPT_NONE -d KERNEL_XZ \
		-d DEBUG_INFO_NONE -d UNWINDER_GUESS --set-val DEBUG_KMEMLEAK_MEM_POOL_SIZE 100000
	"${make[@]}" olddefconfig
	"${make[@]}" "${image##*/}" modules
	ln -s "headers/$image" "$dir/vmlinuz"
}
