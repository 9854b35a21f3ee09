# shellcheck shell=bash
# Sessions with a sample at each address of a program, so that two reports can be compared whole.
# shellcheck source=tests/lib.sh
. "${srcdir:?}/tests/lib.sh"

need() {
	local tool
	for tool; do command -v "$tool" >/dev/null || skip "needs $tool"; done
}

# sample_all FILE [SECTION [STEP]]: a new session.
sample_all() {
	local size offset
	read -r size offset < <(objdump -h "$1" | awk -v name="${2:-.text}" '$2 == name { print $3, $6 }')
	rm -rf oprofile_data
	seq $((0x$offset)) "${3:-1}" $((0x$offset + 0x$size - 1)) |
		sed "s|^|1 0 1 0 0 $PWD/$1 $PWD/$1:|" | make_session oprofile_data 0
}

# line_of MARK PROGRAM
line_of() {
	grep -n -- "// $1" "$srcdir/tests/programs/$2" | cut -d: -f1
}

# warned_once PATTERN: in the file err.
warned_once() {
	has err "^warning: .*$1"
	[ "$(grep -c ^warning err)" = 1 ] || fail "more than one warning: $(cat err)"
}

# build_layers COMPILER [FLAG...]: the library app, of two units.
build_layers() {
	local unit
	for unit in one two; do
		"$@" -O2 -g -fPIC -DUNIT=$unit -c "$srcdir/tests/programs/layers.cc" -o $unit.o
	done
	"$@" -shared -nostdlib -Wl,--build-id one.o two.o -o app
}

# describe [ARGUMENT...]: each address's line and inlined functions into out, and warnings into err.
describe() {
	run 0 opreport --details --debug-info --inline --no-header "$@"
	opreport --format=folded --inline "$@" 2>/dev/null >>out
}

# Keeps what describe gives for app as the file expected, once it is seen to be all there.
expect_as_now() {
	sample_all app
	describe
	lacks err ^warning
	has out "layers\.cc:$(line_of "step's line" layers.cc)\$"
	has out '^app;.*hidden<long>\(long\);.*operator\(\).*;.*counter<long( int)?>::step.* [0-9]+$'
	mv out expected
}

# is_as_expected [ARGUMENT...]
is_as_expected() {
	describe "$@"
	lacks err ^warning
	diff -u expected out >difference || fail "$(head -n 30 difference)"
}

build_id_of() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# Moves all that is not needed to run into FILE.debug.
strip_apart() {
	objcopy --only-keep-debug "$1" "$1.debug"
	strip "$1"
}
