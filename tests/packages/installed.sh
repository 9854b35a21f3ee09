# shellcheck shell=bash
# For tests on a system that has the packages in /kit, and no source tree. They run in their
# order, and each builds on those before it.
srcdir=/kit builddir=/kit
# shellcheck source=tests/lib.sh
. /kit/tests/lib.sh

# shellcheck disable=SC2034
readonly HISTORY=/var/lib/oprofile-history

before_each_test() {
	unset OPROFILE_CONFIG_DIR
	export DEBIAN_FRONTEND=noninteractive
}

run_the_classic_script() {
	cp /kit/demo workload
	bash -e <<-'END'
		opcontrol --shutdown; opcontrol --init; opcontrol --reset
		opcontrol --no-vmlinux; opcontrol --callgraph=5; opcontrol --separate=kernel
		opcontrol --event=GLOBAL_POWER_EVENTS:533333:1:1:1
		opcontrol --start 2>start.err;  ./workload;  opcontrol --dump;  opcontrol --shutdown
		opreport -f >summary;  opreport -l --debug-info >symbols;  opreport -cl ./workload >out
	END
	has summary " $PWD/workload$"
	has symbols 'demo\.c:[0-9]+ +workload +workload +checksum$'
	between "$(caller_count parse checksum)" "$(caller_count render checksum)" 1000000
}

is_recording() {
	opcontrol --session-dir=$HISTORY --status 2>/dev/null | grep '^Daemon running' >/dev/null
}

# history_of PROGRAM: its whole stacks in the last day.
history_of() {
	opcontrol --session-dir=$HISTORY --dump
	fold since:1d
	samples "^$1;$TO_MAIN"
}

# checksums DIR...
checksums() {
	find "$@" -type f \( -name '*.seg' -o -name daemonrc \) -exec md5sum {} + | sort
}

run_in_order() {
	mapfile -t names < <(grep -o '^test_[a-z_]*' "$0")
	run_tests "${names[@]}"
}
