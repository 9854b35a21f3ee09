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

# summarize SUITE CONSOLE: prints a line for each test, as `make check` does.
summarize() {
	awk -v suite="$1" '
		/^1\.\.[0-9]+$/ { planned = substr($0, 4); next }
		/^# the guest ended with status 0$/ { has_ended = 1; next }
		/^ok / { sub(/^ok [0-9]+ - /, ""); print (/ # SKIP / ? "SKIP: " : "PASS: ") suite " " $0; done++; said = ""; next }
		/^not ok / { sub(/^not ok [0-9]+ - /, ""); print said "FAIL: " suite " " $0; done++; said = ""; next }
		/^round [0-9]+$/ { next }
		{ said = said $0 "\n" }
		END { if (!has_ended || !done || done != planned) print said "FAIL: " suite " did not run to its end" }' "$2"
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
