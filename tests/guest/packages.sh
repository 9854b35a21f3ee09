# shellcheck shell=bash disable=SC2154
# Unpacks Debian's packages of any architecture under build-guest/, and installs nothing.

# private_apt PROGRAM ARCH ARGUMENT...: apt with lists of its own, and no package installed.
private_apt() {
	local state=$guests/apt/$2
	"$1" -o APT::Architecture="$2" -o APT::Architectures="$2" -o Dir::State::Lists="$state/lists" \
		-o Dir::Cache="$state/cache" -o Dir::State::status="$state/status" -o Debug::NoLocking=1 \
		-o Dir::Etc::SourceList="$state/sources.list" \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 "${@:3}"
}

# Linux 6.12 comes only with the security updates, which debootstrap leaves out.
list_sources() {
	cat /etc/apt/sources.list 2>/dev/null || true
	grep -rqs '^[^#]*bookworm-security' /etc/apt/sources.list{,.d} ||
		echo 'deb http://deb.debian.org/debian-security bookworm-security main'
}

update_lists() {
	local state=$guests/apt/$1
	[ -z "$(find "$state/updated" -mmin -60 2>/dev/null)" ] || return 0
	mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
	: >"$state/status"
	list_sources >"$state/sources.list"
	# One broken source of packages need not be ours.
	private_apt apt-get "$1" update >"$state/update.log" 2>&1 || true
	touch "$state/updated"
}

# unpack ARCH DIR PACKAGE...
unpack() {
	local arch=$1 dir=$2 debs deb
	shift 2
	update_lists "$arch"
	mkdir -p "$dir"
	debs=$(mktemp -d "$guests/apt/debs.XXXXXX")
	(cd "$debs" && logged "$guests/apt/download.log" private_apt apt-get "$arch" download "$@")
	for deb in "$debs"/*.deb; do dpkg-deb -x "$deb" "$dir"; done
	rm -r "$debs"
}

# with_dependencies ARCH PACKAGE...
with_dependencies() {
	update_lists "$1"
	private_apt apt-get "$1" --simulate --no-install-recommends install "${@:2}" | awk '$1 == "Inst" { print $2 }'
}

# newest_release ARCH SERIES: as in 6.1.0-59-cloud-amd64, or nothing.
newest_release() {
	update_lists "$1"
	private_apt apt-cache "$1" pkgnames "linux-headers-$2." | sed -n "s/^linux-headers-\(.*-cloud-$1\)$/\1/p" | sort -V | tail -n 1
}

# fetch_kernel ARCH SERIES: makes the guest's directory, with vmlinuz, headers and modules in it.
fetch_kernel() {
	local arch=$1 dir=$guests/$1-$2 release parts
	[ ! -e "$dir/vmlinuz" ] || return 0
	release=$(newest_release "$arch" "$2")
	[ -n "$release" ] || die "apt knows no Linux $2 for $arch; see $guests/apt/$arch/update.log"
	echo "fetching Linux $release" >&2
	rm -rf "$dir"
	unpack "$arch" "$dir/root" "linux-image-$release" "linux-headers-$release"
	# The shared headers, and kbuild's programs, which run here.
	mapfile -t parts < <(private_apt apt-cache "$arch" depends "linux-headers-$release" |
		awk '$2 ~ /^linux-kbuild-|-common$/ { print $2 }')
	unpack amd64 "$dir/root" "${parts[@]}"
	sed -i "s| /usr/src/| $dir/root/usr/src/|" "$dir/root/usr/src/linux-headers-$release/Makefile"
	ln -s "root/usr/src/linux-headers-$release" "$dir/headers"
	ln -sr "$(find "$dir/root" -type d -path "*/lib/modules/$release")" "$dir/modules"
	ln -s "root/boot/vmlinuz-$release" "$dir/vmlinuz"
}

# fetch_sysroot ARCH: a shell and tools for the guest; for arm64, what the build needs too.
fetch_sysroot() {
	local root=$guests/$1/sysroot packages=(busybox-static bash-static) link
	local libraries=(libc6-dev binutils-dev libiberty-dev libpopt-dev libdw-dev zlib1g-dev libarchive-dev libcap-dev libpfm4-dev libzstd-dev libgsl-dev libncurses-dev libjansson-dev libprotobuf-c-dev libcurl4-openssl-dev)
	[ "$(cat "$root/.complete" 2>/dev/null)" != "${libraries[*]}" ] || return 0
	echo "fetching a user space for $1" >&2
	[ "$1" = amd64 ] || mapfile -t packages < <(with_dependencies "$1" "${packages[@]}" "${libraries[@]}")
	# Only its header is needed, and none of the many libraries that it depends on.
	[ "$1" = amd64 ] || packages+=(libdebuginfod-dev)
	unpack "$1" "$root" "${packages[@]}"
	while IFS= read -r -d '' link; do
		ln -sfnr "$root$(readlink "$link")" "$link"
	done < <(find "$root" -lname '/*' -print0)
	echo "${libraries[*]}" >"$root/.complete"
}
