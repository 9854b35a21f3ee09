# shellcheck shell=bash disable=SC2154
# A guest with Debian's kernel and systemd. Each boot runs one file of tests from a second disk.

readonly BOOT_SECONDS=3600

write_test_unit() {
	# Its tests wait for the end of the boot, which so must not wait for them.
	cat >"$roots/machine/etc/systemd/system/tests@.service" <<-'END'
		[Service]
		Type=simple
		ExecStartPre=mount -o ro,X-mount.mkdir /dev/vdb /kit
		ExecStart=/kit/%i.test
		ExecStopPost=sh -c 'echo "# the guest ended with status $EXIT_STATUS"; sync; poweroff -ff'
		StandardOutput=tty
		TTYPath=/dev/ttyS0
	END
}

# The guest has no network, so it gets beforehand what our packages depend on.
make_disk() {
	local needed
	make_root machine systemd-sysv dbus udev initramfs-tools zstd dkms linux-image-cloud-amd64 linux-headers-cloud-amd64
	cp "$kit"/*.deb "$roots/machine/tmp"
	mapfile -t needed < <(enter machine sh -c 'apt-get --simulate --no-install-recommends install /tmp/*.deb' |
		awk '$1 == "Inst" && $2 !~ /oprofile|opagent/ { print $2 }')
	rm "$roots"/machine/tmp/*.deb
	apt_in machine install "${needed[@]}"
	printf '%s\n' MODULES=list COMPRESSLEVEL=1 RESUME=none FSTYPE=ext4 >"$roots/machine/etc/initramfs-tools/conf.d/small"
	printf '%s\n' virtio_pci virtio_blk >"$roots/machine/etc/initramfs-tools/modules"
	logged "$roots/machine.log" enter machine update-initramfs -u
	write_test_unit
	rm -f "$roots/installing.img"
	logged "$roots/mke2fs.log" /sbin/mke2fs -t ext4 -d "$roots/machine" "$roots/installing.img" 4G
}

# boot_machine SUITE INITRD [KERNEL OPTION...]: from the disk SUITE.img.
boot_machine() {
	local log=$roots/$1.log
	rm -f "$roots/kit.img"
	logged "$roots/mke2fs.log" /sbin/mke2fs -t ext4 -d "$kit" "$roots/kit.img" 100M
	# On one thread, the emulator never runs code that the kernel has since patched.
	timeout --foreground $BOOT_SECONDS qemu-system-x86_64 -accel tcg,thread=single -smp 2 -m 2048 \
		-nodefaults -nic none -display none -no-reboot -serial stdio \
		-drive "file=$roots/$1.img,format=raw,if=virtio,cache=unsafe" -drive "file=$roots/kit.img,format=raw,if=virtio" \
		-kernel "$roots/machine/vmlinuz" -initrd "$2" -append "console=ttyS0 quiet panic=-1 root=/dev/vda rw \
			systemd.mask=serial-getty@ttyS0.service systemd.show_status=no systemd.wants=tests@$1.service ${*:3}" \
		</dev/null | sed -u 's/\r//g' >"$log" || true
	summarize "$1" "$log"
}
