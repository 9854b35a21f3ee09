# shellcheck shell=bash
# Builds what runs in a guest, packs it as an initramfs, and boots that.

# shellcheck source=tests/guest/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/host.sh"
# shellcheck source=tests/guest/packages.sh
. "$top/tests/guest/packages.sh"
# shellcheck source=tests/guest/lockdep_kernel.sh
. "$top/tests/guest/lockdep_kernel.sh"
# shellcheck source=tests/guest/real_boot.sh
. "$top/tests/guest/real_boot.sh"

# configure_in DIR OPTION...: only if DIR has not been configured.
configure_in() {
	local dir=$1
	shift
	mkdir -p "$dir"
	[ "$top/configure" -nt "$top/configure.ac" ] || (cd "$top" && logged "$dir/build.log" autoreconf -fi)
	[ -e "$dir/Makefile" ] || (cd "$dir" && logged "$dir/build.log" "$top/configure" "$@")
}

# Prints the directory that has the tools.
build_tools() {
	local dir=$top/build root=$guests/$1/sysroot triplet
	triplet=$(triplet_of "$1")
	if [ "$1" = amd64 ]; then
		configure_in "$dir"
	else
		dir=$guests/$1/build
		configure_in "$dir" --enable-werror --host="$triplet" CPPFLAGS="--sysroot=$root" \
			LDFLAGS="--sysroot=$root -L$root/usr/lib/$triplet -Wl,-rpath-link,$root/usr/lib/$triplet:$root/lib/$triplet" \
			PKG_CONFIG="env PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/$triplet/pkgconfig pkg-config"
	fi
	logged "$dir/build.log" make -C "$dir" -j"$(nproc)"
	echo "$dir/bin"
}

# build_programs ARCH DIR
build_programs() {
	local from=$top/tests/programs to=$2 name
	local cc=("$(triplet_of "$1")-gcc" -O2 -g -fomit-frame-pointer -pthread)
	"${cc[@]}" "$top/examples/demo.c" -o "$to/demo"
	for name in shapes faults may_sample run_bpf poke planted lease waits; do "${cc[@]}" "$from/$name.c" -o "$to/$name"; done
	"${cc[@]}" -fno-omit-frame-pointer "$from/shapes.c" -o "$to/shapes-fp"
	for name in first other; do "${cc[@]}" -shared -fPIC -DNAME="in_$name" "$from/plugin.c" -o "$to/$name.so"; done
	[ "$1" != amd64 ] || "${cc[@]}" -m32 -static "$top/examples/demo.c" -o "$to/demo-32"
}

# build_modules GUEST: the driver, as users build it, and the modules that test it.
build_modules() {
	local dir=$guests/$1 headers
	headers=$(realpath "$dir/headers")
	configure_in "$dir/build" --enable-werror --with-linux="$headers"
	logged "$dir/build/build.log" make -C "$dir/build" -j"$(nproc)" all-local
	mkdir -p "$dir/test-modules"
	ln -sf "$top"/tests/guest/modules/{Kbuild,*.[ch]} "$dir/test-modules"
	# kbuild does not notice that the versions of the driver's symbols have changed.
	[ "$dir/test-modules/Module.symvers" -nt "$dir/build/kernel/Module.symvers" ] || rm -f "$dir/test-modules/Module.symvers"
	logged "$dir/test-modules/build.log" kbuild "${1%-*}" -C "$headers" M="$dir/test-modules" DRIVER="$top/kernel" \
		KBUILD_EXTRA_SYMBOLS="$dir/build/kernel/Module.symvers" KCFLAGS=-Werror modules
}

# A second build of hot_first, as if from an edited file at the same path.
build_edited_module() {
	local dir=$guests/$1 from=$top/tests/guest/modules
	mkdir -p "$dir/edited"
	ln -sf "$from"/{edited/hot_first.c,hot.h} "$dir/edited"
	[ -e "$dir/edited/Kbuild" ] || echo 'obj-m := hot_first.o' >"$dir/edited/Kbuild"
	logged "$dir/edited/build.log" kbuild "${1%-*}" -C "$(realpath "$dir/headers")" M="$dir/edited" \
		KCFLAGS="-Werror -g -fdebug-prefix-map=$dir/edited=$dir/test-modules" modules
}

# The driver, as a release with another stream would have it.
build_future_driver() {
	local dir=$guests/$1/future
	mkdir -p "$dir"
	ln -sf "$top"/kernel/{Kbuild,*.[ch]} "$dir"
	rm "$dir/stream.h"
	sed 's/^\(#define OPROFILE_STREAM_VERSION\) .*/\1 99/' "$top/kernel/stream.h" >"$dir/stream.h"
	touch -r "$top/kernel/stream.h" "$dir/stream.h"
	logged "$dir/build.log" kbuild "${1%-*}" -C "$(realpath "$guests/$1/headers")" M="$dir" modules
}

# add_libraries ARCH ROOT FILE...: those that the files need, the loader included.
add_libraries() {
	local arch=$1 root=$2 from=/ triplet name
	shift 2
	triplet=$(triplet_of "$arch")
	[ "$arch" = amd64 ] || from=$guests/$arch/sysroot
	for name in $(readelf -d "$@" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u); do
		[ ! -e "$root/lib/$name" ] || continue
		cp -L "$(find "$from"/{usr/,}lib/"$triplet/$name" 2>/dev/null | head -n 1)" "$root/lib"
		add_libraries "$arch" "$root" "$root/lib/$name"
	done
}

# add_modules GUEST ROOT
add_modules() {
	local dir=$guests/$1 to=$2/modules file
	mkdir -p "$to"/{xz,zst,gz} "$2/src/tests/guest/modules"
	cp "$dir/build/kernel/oprofile.ko" "$dir"/test-modules/*.ko "$to"
	cp -r "$top"/tests/guest/modules/{*.[ch],edited} "$2/src/tests/guest/modules"
	cp "$dir/edited/hot_first.ko" "$2/src/tests/guest/modules/edited"
	echo "$dir/test-modules" >"$to/built-in"
	xz <"$to/hot_first.ko" >"$to/xz/hot_first.ko.xz"
	zstd -q <"$to/hot_first.ko" >"$to/zst/hot_first.ko.zst"
	gzip <"$to/hot_first.ko" >"$to/gz/hot_first.ko.gz"
	[ ! -e "$dir/future/oprofile.ko" ] || cp "$dir/future/oprofile.ko" "$to/future.ko"
	for file in "$dir"/modules/kernel/fs/overlayfs/overlay.ko*; do
		[ ! -e "$file" ] || xz -dcf "$file" >"$to/overlay.ko"
	done
	[ ! -e "$dir/headers/vmlinux" ] || [ "${1#*-}" != lockdep ] || cp "$dir/headers/vmlinux" "$2"
}

# prepare_guest GUEST
prepare_guest() {
	local arch=${1%-*} root=$guests/$1/initramfs tools
	if [ "${1#*-}" = lockdep ]; then build_lockdep_kernel "$arch"; else fetch_kernel "$arch" "${1#*-}"; fi
	fetch_sysroot "$arch"
	tools=$(build_tools "$arch")
	build_modules "$1"
	build_edited_module "$1"
	[ "$1" != amd64-6.1 ] || build_future_driver "$1"

	rm -rf "$root"
	mkdir -p "$root"/{bin,lib,programs,build/bin,src/tests/guest,src/tests/bench}
	ln -s lib "$root/lib64"
	cp "$(find "$guests/$arch/sysroot" -path '*bin/busybox')" "$root/bin"
	cp "$(find "$guests/$arch/sysroot" -path '*bin/bash-static')" "$root/bin/bash"
	cp "$tools"/* "$root/build/bin"
	"$(triplet_of "$arch")-strip" -g "$root"/build/bin/*
	build_programs "$arch" "$root/programs"
	add_libraries "$arch" "$root" "$root"/build/bin/* "$root"/programs/*
	add_modules "$1" "$root"
	cp "$top/tests/guest/init" "$root"
	cp "$top/tests/lib.sh" "$root/src/tests"
	cp "$top"/tests/guest/{guest.sh,*.test} "$root/src/tests/guest"
	cp "$top"/tests/bench/*.sh "$root/src/tests/bench"
	(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$root.cpio"
}

# boot_guest GUEST SECONDS COMMAND...: prints its console. The words may hold no spaces or quotes.
boot_guest() {
	local dir=$guests/$1 initrd=$guests/$1/initramfs.cpio machine console options="quiet panic=-1 oops=panic"
	if [ "${1%-*}" = amd64 ]; then
		machine=(qemu-system-x86_64 -global hpet.msi=on) console=ttyS0
	else
		machine=(qemu-system-aarch64 -M "virt,gic-version=3" -cpu cortex-a57) console=ttyAMA0
		# Debian's kernels are built without it, and ignore this.
		options+=" irqchip.gicv3_pseudo_nmi=1"
	fi
	# A disk that gives ten reads a second.
	[[ $3 != */boot.test && $3 != */waiting.test ]] ||
		machine+=(-drive "file=null-co://,format=raw,if=none,id=slow,file.read-zeroes=on,throttling.iops-total=10" -device "nvme,drive=slow,serial=slow")
	[[ $3 != */power.test ]] || machine+=(-device "nvme,serial=power"
		-drive "file=$dir/power.img,format=raw,if=none,id=power" -device "nvme-ns,drive=power"
		-drive "file=$dir/notepad.img,format=raw,if=none,id=notepad" -device "nvme-ns,drive=notepad")
	if [[ $3 = */boot.test ]]; then
		initrd=$dir/initrd.img
		machine+=(-drive "file=$dir/root.img,format=raw,if=virtio,snapshot=on")
		options+=" root=/dev/vda rw init=/init oprofile.boot initcall_debug log_buf_len=4M"
	fi
	timeout --foreground "$2" "${machine[@]}" -accel "tcg,thread=${GUEST_THREADS:-multi}" -smp 2 -m 1024 -nodefaults -nic none -display none -no-reboot \
		-serial stdio -kernel "$dir/vmlinuz" -initrd "$initrd" -d cpu_reset -D "$dir/resets.log" \
		-append "console=$console $options -- ${*:3}" </dev/null | sed -u 's/\r//g' ||
		echo "# QEMU ended with status $?; 124 means that it had not finished in $2 seconds"
	# The guest prints nothing of this, and QEMU's status is 0.
	! grep -q 'Triple fault' "$dir/resets.log" || echo "# a CPU had a triple fault; see $dir/resets.log"
}

# While the kernel patches its code, QEMU may go on running a breakpoint that has been replaced.
# The dump then shows that the byte before the trap's address is no int3, which is cc. If the next
# patch has begun it is one again, but deep in a kernel function, where we put no kprobe.
ran_stale_code() {
	local dump
	dump=$(grep -A8 -m1 'int3: 0000' "$1") || return 1
	grep -m1 ' Code: ' <<<"$dump" | grep -v ' cc <' | grep -q ' <' ||
		grep -Eq ' RIP: 0010:[a-z0-9_]+\+0x([2-9a-f][0-9a-f]|[0-9a-f]{3,})/0x[0-9a-f]+\s*$' <<<"$dump"
}
