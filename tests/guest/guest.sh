# shellcheck shell=bash
# What the tests share that run inside a guest, beside tests/lib.sh. Each starts with no driver.

# shellcheck source=tests/lib.sh
. "${srcdir:?}/tests/lib.sh"
[[ -e /init && -d /programs ]] || fail "this test loads modules; start it with tests/guest/run"
PATH=/programs:$PATH
readonly FS=/dev/oprofile
# shellcheck disable=SC2034
INSTALLED=/lib/modules/$(uname -r)

as_nobody() {
	su nobody -c "PATH=$PATH; $*"
}

load_driver() {
	insmod /modules/oprofile.ko
	opcontrol --init
}

# start_daemon SOURCE [SETTING...]
start_daemon() {
	[ "$1" != driver ] || [ -e $FS/enable ] || load_driver
	opcontrol --source="$1" --session-dir="$work/oprofile_data" --callgraph=all --separate=kernel \
		--event=CPU_CLOCK:1000000 "${@:2}" --start >/dev/null
}

# record SOURCE COMMAND...
record() {
	start_daemon "$1"
	"${@:2}"
	opcontrol --shutdown >/dev/null
}

# total NAME: of that file under each CPU's statistics.
total() {
	cat $FS/stats/cpu*/"$1" | awk '{ sum += $1 } END { print sum }'
}

holds() {
	[ "$(cat "$1")" = "$2" ]
}

# The count on the line of `opreport --health`, in the file out, that ends in these words.
health_count() {
	awk -v words="$1" '$0 ~ "^[0-9]+ +[0-9.]+%? +" words "$" { print $1; found = 1 } END { if (!found) print 0 }' out
}

# boot_row PHASE USE [OWNER [FUNCTION]]: the seconds of that row of `opreport --boot`, in the file out.
boot_row() {
	awk -v wanted="$(IFS=/ && echo "$*")" '
		$2 == "s" && match($0, /%  +/) {
			depth = (RLENGTH - 3) / 2
			name = substr($0, RSTART + RLENGTH)
			sub(/, from .*/, "", name)
			paths[depth] = (depth ? paths[depth - 1] "/" : "") name
			if (paths[depth] == wanted) print $1
		}' out
}

# spin MODULE HOW [MILLISECONDS]: has one of the modules made from hot.h burn time.
spin() {
	echo "${3:-600}" >"/sys/module/$1/parameters/$2"
}

# Under emulation, demo's looks at the clock take a share of their own, so they are left out.
# shellcheck disable=SC2120
expect_demo_split() {
	expect_split 8 '^demo;.*;(parse|render)[ ;]' "$@"
	share_of "^demo;$TO_MAIN;(parse|render)" '^demo;.*(parse|render|checksum)' 99 100
}

has_counters() {
	[ "$(cat $FS/cpu_type)" != timer ]
}

after_each_test() {
	local module
	OPROFILE_CONFIG_DIR=$work/config opcontrol --shutdown 2>/dev/null
	for module in hpet_nmi hot_first hot_other slow_device slow_firmware; do rmmod "$module" 2>/dev/null; done
	OPROFILE_CONFIG_DIR=$work/config opcontrol --deinit 2>/dev/null || echo "the driver could not be unloaded"
	# Emulation makes some handlers slow, which the kernel remarks on in other words.
	if dmesg -c | grep -E -A40 'WARNING:|BUG:|Oops|Call [Tt]race|unknown reason|kmemleak: .* new' || [ -e $FS ]; then
		return 1
	fi
}
