# shellcheck shell=bash disable=SC2154
# Makes an initramfs with Debian's initramfs-tools and our hook, and a root disk to go with it.

# fetch_initramfs_tools: unpacked as a /usr.
fetch_initramfs_tools() {
	local root=$guests/initramfs-tools dir
	[ ! -e "$root/.complete" ] || return 0
	rm -rf "$root"
	unpack amd64 "$root" initramfs-tools-core klibc-utils libklibc kmod
	for dir in bin sbin lib; do cp -a "$root/$dir" "$root/usr"; done
	touch "$root/.complete"
}

# stage_system GUEST RELEASE DIR: what a machine with that kernel and oprofile-ng has installed.
stage_system() {
	local dir=$guests/$1 modules=$3/usr/lib/modules/$2 conf=$3/conf
	mkdir -p "$modules/updates" "$3/boot" "$conf"/{hooks,scripts/init-{premount,bottom}}
	logged "$3/install.log" make -C "$top/build" DESTDIR="$3" prefix=/usr \
		install-dist_initramfs_hooksSCRIPTS install-dist_initramfs_scriptsSCRIPTS
	cp "$dir/root/boot/config-$2" "$3/boot"
	cp "$dir"/modules/modules.{builtin,builtin.modinfo,order} "$modules"
	cp "$dir"/modules/kernel/drivers/block/virtio_blk.ko* "$dir/build/kernel/oprofile.ko" \
		"$dir/test-modules/slow_device.ko" "$modules/updates"

	printf '%s\n' MODULES=list BUSYBOX=n KEYMAP=n COMPRESS=zstd COMPRESSLEVEL=1 RESUME=none FSTYPE=ext4 >"$conf/initramfs.conf"
	printf '%s\n' virtio_blk slow_device >"$conf/modules"
	cat >"$conf/hooks/planted" <<-END
		#!/bin/sh
		[ "\$1" != prereqs ] || exit 0
		. /usr/share/initramfs-tools/hook-functions
		copy_exec '$dir/initramfs/programs/planted' /only-in-initramfs/planted
	END
	cat >"$conf/scripts/init-premount/planted" <<-'END'
		#!/bin/sh
		[ "$1" = prereqs ] || /only-in-initramfs/planted /dev/nvme0n1 >/run/planted
	END
	# udev would do this.
	cat >"$conf/scripts/init-bottom/dev" <<-'END'
		#!/bin/sh
		[ "$1" = prereqs ] || mount -o move /dev "$rootmnt/dev"
	END
	chmod +x "$conf"/hooks/* "$conf"/scripts/*/*
}

# prepare_real_boot GUEST: after prepare_guest. Makes initrd.img and root.img.
prepare_real_boot() {
	local dir=$guests/$1 stage=$guests/$1/system release
	[ "$1" = amd64-6.12 ] || die "the suite boot runs only in amd64-6.12"
	release=$(basename "$(realpath "$dir/modules")")
	fetch_initramfs_tools
	rm -rf "$stage" "$dir/root.img"
	stage_system "$1" "$release" "$stage"
	ln -s "$guests/initramfs-tools/bin/kmod" "$stage/depmod"
	logged "$stage/depmod.log" "$stage/depmod" -b "$stage/usr" "$release"
	# mkinitramfs has its paths built in. In a namespace, it gets a /usr that cannot be written.
	# shellcheck disable=SC2016
	TMPDIR=$stage logged "$dir/mkinitramfs.log" unshare --map-root-user --mount sh -ec '
		mount --bind "$1/boot" /boot
		mount -t overlay -o "lowerdir=$1/usr:$2/usr:/usr" overlay /usr
		/usr/sbin/mkinitramfs -d "$1/conf" -o "$4" "$3"' - "$stage" "$guests/initramfs-tools" "$release" "$dir/initrd.img"
	mkdir -p "$dir"/initramfs/{dev,proc,sys,run}
	logged "$dir/mke2fs.log" /sbin/mke2fs -t ext4 -d "$dir/initramfs" "$dir/root.img" 400M
}
