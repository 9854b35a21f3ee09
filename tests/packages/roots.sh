# shellcheck shell=bash disable=SC2154
# Debian systems in directories under build-packages/, where packages are built and installed.

readonly roots=$top/build-packages

# enter ROOT COMMAND...: by pivot_root, since the kernel refuses namespaces within a chroot.
enter() {
	mkdir -p "$roots/debs/partial"
	# shellcheck disable=SC2016
	unshare --mount sh -ec '
		mount --bind "$1" "$1"
		mount --bind "$2" "$1/var/cache/apt/archives"
		cd "$1"
		shift 2
		for dir in proc dev sys; do mount --rbind /$dir $dir; done
		PATH=$PATH:/sbin pivot_root . mnt
		umount -l /mnt
		exec env -i HOME=/root PATH=/usr/sbin:/usr/bin LC_ALL=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
			${http_proxy:+"http_proxy=$http_proxy"} "$@"' - "$roots/$1" "$roots/debs" "${@:2}"
}

# apt_in ROOT ARGUMENT...
apt_in() {
	logged "$roots/$1.log" enter "$1" apt-get -y --no-install-recommends "${@:2}"
}

make_base() {
	local base=$roots/base mirror
	[ ! -e "$base.complete" ] || return 0
	echo "making a Debian system in $base" >&2
	rm -rf "$base"
	mkdir -p "$roots/debs"
	update_lists amd64
	# shellcheck disable=SC2016
	mirror=$(private_apt apt-get amd64 indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
	logged "$base.log" /usr/sbin/debootstrap --variant=minbase --cache-dir="$roots/debs" bookworm "$base" "$mirror"
	cp /etc/hosts "$base/etc"
	echo force-unsafe-io >"$base/etc/dpkg/dpkg.cfg.d/unsafe-io"
	touch "$base.complete"
}

# copy_root FROM TO
copy_root() {
	rm -rf "${roots:?}/$2"
	cp -a "$roots/$1" "$roots/$2"
}

# make_root NAME PACKAGE...: kept for later runs.
make_root() {
	[ "$(cat "$roots/$1.complete" 2>/dev/null)" != "${*:2}" ] || return 0
	make_base
	echo "installing in $roots/$1: ${*:2}" >&2
	copy_root base "$1"
	apt_in "$1" update
	apt_in "$1" install "${@:2}"
	echo "${*:2}" >"$roots/$1.complete"
}
