# shellcheck shell=bash
# What the scripts that prepare and boot guests share. A guest is named ARCH-KERNEL, as in
# amd64-6.12; the kernel "lockdep" is built here, and the others are Debian's.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
readonly top guests=$top/build-guest
mkdir -p "$guests"

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# logged LOG COMMAND...
logged() {
	local log=$1
	shift
	"$@" >"$log" 2>&1 && return
	tail -n 40 "$log" >&2
	die "$1 failed; all its output is in $log"
}

triplet_of() {
	case $1 in
	amd64) echo x86_64-linux-gnu ;;
	arm64) echo aarch64-linux-gnu ;;
	*) die "there is no guest architecture $1; use amd64 or arm64" ;;
	esac
}

# kbuild ARCH ARGUMENT...
kbuild() {
	make -j"$(nproc)" ARCH="${1/amd64/x86}" CROSS_COMPILE="$(triplet_of "$1")-" CONFIG_DEBUG_INFO_BTF_MODULES= "${@:2}"
}
