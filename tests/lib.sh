# shellcheck shell=bash
# What the black-box tests share. A test file defines test_* functions and ends with run_tests.
# Each runs under `set -e` in a directory of its own, with the built tools on PATH.

srcdir=$(realpath "${srcdir:?}")
builddir=$(realpath "${builddir:?}")
export LSAN_OPTIONS=suppressions=$srcdir/tests/leaks.supp:print_suppressions=0
export PATH=$builddir/bin:$builddir/tests:$PATH LC_ALL=C
unset SUDO_UID SUDO_GID
# No test may reach a server that it has not started.
unset DEBUGINFOD_URLS

readonly SKIPPED=77 NOBODY=65534
# The frames below main() have names only where libc's debug file is installed.
# shellcheck disable=SC2034
readonly TO_MAIN='_start;[^;]*;[^;]*;main'

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

skip() {
	echo "$*" >"$work/skip-reason"
	exit "$SKIPPED"
}

need_root() {
	[ "$(id -u)" = 0 ] || skip "needs root"
}

paranoid() {
	cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null || echo 9
}

# Asks the kernel directly, so that a broken operf cannot turn failures into skips.
need_sampling() {
	build_as may_sample "$srcdir/tests/programs/may_sample.c"
	./may_sample "${1:-self}" || skip "perf_event allows no sampling of ${1:-self} here"
}

need_counters() {
	need_sampling
	./may_sample counters || skip "this machine has no hardware counters that can be sampled"
}

need_no_counters() {
	need_sampling
	! ./may_sample counters || skip "this machine has hardware counters"
}

need_system_sampling() {
	need_root
	need_sampling system
}

# opcontrol would load or unload it, which is a change to the host.
need_no_driver() {
	if [ -e /sys/module/oprofile ] || PATH=$PATH:/sbin modinfo oprofile >/dev/null 2>&1; then
		skip "this machine has the oprofile driver, which tests/guest tries"
	fi
}

need_other_user() {
	need_root
	need_sampling
	as_nobody ./may_sample self || skip "perf_event allows ordinary users nothing here"
}

need_mount_namespace() {
	need_root
	unshare -m true || skip "cannot make a mount namespace"
}

need_m32() {
	echo 'int main(void) { return 0; }' >probe.c
	{ gcc -m32 probe.c -o probe && ./probe; } 2>/dev/null || skip "cannot build and run 32-bit x86 programs"
}

as_nobody() {
	setpriv --reuid=$NOBODY --regid=$NOBODY --clear-groups "$@"
}

# The source and build directories may be closed to other users.
share_tools() {
	cp -r "$builddir/bin" "$work/tools"
	cp "$srcdir/tests/leaks.supp" "$work"
	PATH=$work/tools:$PATH LSAN_OPTIONS=suppressions=$work/leaks.supp:print_suppressions=0
}

build_as() {
	local output=$1
	shift
	gcc -O2 -g -fomit-frame-pointer -pthread "$@" -o "$output"
}

# build PROGRAM [FLAG...]: optimised and with no frame pointers, unless the flags say otherwise.
build() {
	local name=$1 source=$srcdir/tests/programs/$1.c
	shift
	[ "$name" != demo ] || source=$srcdir/examples/demo.c
	build_as "$name" "$source" "$@"
}

# Starts a process that is ended with the test, and sets $started.
start() {
	"$@" &
	started=$!
	echo "$started" >>"$work/pids"
}

# run STATUS COMMAND...: leaves its output in the files out and err.
run() {
	local expected=$1 status=0
	shift
	"$@" >out 2>err || status=$?
	[ "$status" = "$expected" ] || fail "$* gave status $status, not $expected: $(cat err)"
}

has() {
	grep -Eq -- "$2" "$1" || fail "no line of $1 matches $2: $(head -c 3000 "$1")"
}

lacks() {
	if grep -E -- "$2" "$1"; then fail "$1 matches $2"; fi
}

same() {
	[ "$1" = "$2" ] || fail "got '$1', not '$2'"
}

# refused CAUSE REMEDY COMMAND...
refused() {
	local cause=$1 remedy=$2
	shift 2
	run 1 "$@"
	has err "$cause"
	has err "^  .*$remedy"
	same "$(cat out)" ""
}

# expect_output COMMAND... <<END
expect_output() {
	run 0 "$@" </dev/null
	diff -u - out || fail "$* printed something else"
}

# eventually COMMAND...: polls for up to a minute.
eventually() {
	for _ in $(seq 600); do
		if "$@"; then return; fi
		sleep 0.1
	done
	fail "never true: $*"
}

# between VALUE LEAST MOST [WHAT]
between() {
	awk -v value="$1" -v least="$2" -v most="$3" 'BEGIN { exit !(value != "" && value >= least && value <= most) }' ||
		fail "${4:-the value} is $1, not from $2 to $3"
}

# copies_of FILE STORE
copies_of() {
	find "$2" -type f -exec cmp -s "$1" {} \; -print | wc -l
}

# Writes the selected stacks to the file folded.
fold() {
	opreport --format=folded "$@" >folded
}

# The samples in folded whose stack matches; with a second pattern, that too.
samples() {
	{ grep -E -- "${1:-.}" folded | grep -E -- "${2:-.}" || true; } | awk '{ sum += $NF } END { print sum + 0 }'
}

# share_of PART WHOLE LEAST MOST: in percent, of at least 100 samples.
share_of() {
	local whole
	whole=$(samples "$2")
	[ "$whole" -ge 100 ] || fail "only $whole samples match $2: $(head -c 3000 folded)"
	(between $((100 * $(samples "$1" "$2") / whole)) "$3" "$4" "the share of $1") || fail "$(sort -k2nr folded | head -20)"
}

# The count of the row of `opreport -c`, in the file out, for CALLER in the block of FUNCTION.
caller_count() {
	awk -v caller="$1" -v function_name="$2" '
		/^-+$/ { count = ""; next }
		/^  / && $NF == caller { count = $1 }
		/^[0-9]/ && $NF == function_name { print count; exit }' out
}

# expect_split POINTS WHOLE [ARGUMENT...]: the split that examples/demo.c states, among the samples
# that match WHOLE.
expect_split() {
	local off=$1 whole=$2
	shift 2
	fold "$@"
	share_of "^demo;$TO_MAIN;parse;checksum[ ;]" "$whole" $((60 - off)) $((60 + off))
	share_of "^demo;$TO_MAIN;render;checksum[ ;]" "$whole" $((30 - off)) $((30 + off))
	share_of "^demo;$TO_MAIN;render " "$whole" $((10 - off)) $((10 + off))
	run 0 opreport -c "$@"
	between $((100 * $(caller_count parse checksum) / $(samples "$whole"))) $((60 - off)) $((60 + off)) "parse's share"
	between $((100 * $(caller_count render checksum) / $(samples "$whole"))) $((30 - off)) $((30 + off)) "render's share"
}

expect_demo_split() {
	expect_split 4 '^demo;' "$@"
}

# expect_faults_and_spin PAGES LEAST MOST [SPEC...]: after `faults PAGES SECONDS`, with page-faults:1000
# and a timer that takes from LEAST to MOST samples in those seconds. On a whole CPU, other tasks' faults
# count toward the same thousand, so the program's own samples are a matter of chance.
expect_faults_and_spin() {
	local expected=$(($1 / 1000)) least=$2 most=$3
	shift 3
	fold event:page-faults "$@"
	between "$(samples '^faults;(.*;)?touch_pages ')" $((expected * 8 / 10)) $((expected * 12 / 10)) "touch_pages's faults"
	between "$(samples '^faults;(.*;)?spin[ ;]')" 0 0 "spin's faults"
	fold event:CPU_CLOCK "$@"
	between "$(samples '^faults;(.*;)?spin[ ;]')" "$least" "$most" "spin's ticks"
}

# A file of tests may define its own of these two, which fail a test if they fail.
before_each_test() {
	true
}

after_each_test() {
	true
}

end_own_processes() {
	local lock pid
	while IFS= read -r -d '' lock; do
		opcontrol --session-dir="${lock%/*}" --shutdown || true
	done < <(find "$work" -name opd_socket -print0)
	# A process that has ended may have left its id to a stranger.
	while read -r pid; do
		case $(readlink "/proc/$pid/cwd") in "$work"*) kill -KILL "$pid" || true ;; esac
	done <"$work/pids"
}

run_one_test() {
	(
		set -eu -o pipefail
		cd "$work"
		umask 022
		export OPROFILE_CONFIG_DIR=$work/config
		before_each_test
		"$1"
	) >"$log" 2>&1 </dev/null
	status=$?
	OPROFILE_CONFIG_DIR=$work/no-config end_own_processes >/dev/null 2>&1
	after_each_test >>"$log" 2>&1 || status=1
	# A daemon has no stderr, so sanitizers write to files.
	if cat "$work"/sanitizer/* >>"$log" 2>/dev/null; then status=1; fi
}

# Prints TAP. With arguments, runs only the tests that they name.
run_tests() {
	local names=("$@") name number=0 status log
	[ $# -gt 0 ] || mapfile -t names < <(compgen -A function test_)
	echo "1..${#names[@]}"
	for name in "${names[@]}"; do
		number=$((number + 1))
		work=$(realpath "$(mktemp -d)") log=$(mktemp)
		chmod 755 "$work"
		mkdir -m 1777 "$work/sanitizer"
		: >"$work/pids"
		export ASAN_OPTIONS=log_path=$work/sanitizer/asan UBSAN_OPTIONS=log_path=$work/sanitizer/ubsan
		export TSAN_OPTIONS=log_path=$work/sanitizer/tsan
		run_one_test "$name"
		case $status in
		0) echo "ok $number - ${name#test_}" ;;
		"$SKIPPED") echo "ok $number - ${name#test_} # SKIP $(cat "$work/skip-reason")" ;;
		*)
			sed 's/^/# /' "$log"
			echo "not ok $number - ${name#test_}"
			;;
		esac
		rm -rf "$work" "$log"
	done
}
