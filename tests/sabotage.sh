# shellcheck shell=bash
# What the tests of faults share. tests/programs/saboteur.c makes the faults.
# With FAULTS=all they try every one, and otherwise a few, which FAULT_SEED picks.
# shellcheck source=tests/exact_sessions.sh
. "${srcdir:?}/tests/exact_sessions.sh"

build_saboteur() {
	build saboteur -shared -fPIC -fno-omit-frame-pointer
}

# sabotaged PROGRAM KIND N COMMAND...: the file struck tells whether the fault came about.
sabotaged() {
	rm -f "$work/struck"
	SABOTAGE="$1 $2 $3 $work/struck" ASAN_OPTIONS+=:verify_asan_link_order=0 LD_PRELOAD=$work/saboteur "${@:4}"
}

# pick FEW ALL: some of the numbers from 1 to ALL, or all of them.
pick() {
	local wanted=$1
	[ "${FAULTS:-}" != all ] || wanted=$2
	seq "$2" | awk -v seed="${FAULT_SEED:-1}" 'BEGIN { srand(seed) } { print rand(), $0 }' | sort |
		awk -v wanted="$wanted" 'NR <= wanted { print $2 }' | sort -n
}

# Adds a line to FAULT_LOG, for the figures in doc/faults.md.
note() {
	echo "$*" >>"${FAULT_LOG:-/dev/null}"
}
