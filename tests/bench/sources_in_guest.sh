#!/bin/bash
# The part of tests/bench/sources that runs in the guest. The argument is the number of runs.
set -eu -o pipefail
PATH=/build/bin:/programs:$PATH
export OPROFILE_CONFIG_DIR=/tmp/config
cd /tmp

compute() {
	gzip -9 </lib/libc.so.6 >/dev/null
}

processes() {
	for _ in $(seq 60); do operf --version >/dev/null; done
}

daemon_milliseconds() {
	[ ! -e data/lock ] || awk '{ print 10 * ($14 + $15) }' "/proc/$(cat data/lock)/stat"
}

# measure SOURCE WORK: prints the work's time and the daemon's, in milliseconds.
measure() {
	local began used
	used=$(daemon_milliseconds)
	began=${EPOCHREALTIME/./}
	"$2"
	echo "$1 $2 workload $(((${EPOCHREALTIME/./} - began) / 1000))"
	[ "$1" != none ] || return 0
	opcontrol --dump
	echo "$1 $2 daemon $(($(daemon_milliseconds) - used))"
}

run_with() {
	[ "$1" = none ] ||
		opcontrol --source="$1" --session-dir=/tmp/data --callgraph=all --event=CPU_CLOCK:1000000 --start >/dev/null
	# The first reading of each binary is the same work for both sources.
	gzip </bin/bash >/dev/null
	for _ in 1 2 3 4 5; do operf --version >/dev/null; done
	[ "$1" = none ] || opcontrol --dump
	measure "$1" compute
	measure "$1" processes
	[ "$1" = none ] || opcontrol --shutdown >/dev/null
}

state_memory() {
	opcontrol --source=driver --session-dir=/tmp/data --callgraph="$1" --event=CPU_CLOCK --start >/dev/null
	echo "kernel memory for each CPU, at --callgraph=$1: $(($(cat /dev/oprofile/stats/cpu0/buffer_bytes) / 1024)) KB"
	opcontrol --shutdown >/dev/null
}

insmod /modules/oprofile.ko
for run in $(seq "$1"); do
	sources=(none perf driver)
	[ $((run % 2)) = 1 ] || sources=(driver perf none)
	for source in "${sources[@]}"; do run_with "$source"; done
done >figures
echo "Linux $(uname -r), $1 runs, with call graphs at 1 kHz"
state_memory 0
state_memory all

# The driver's median may pass perf_event's by no more than half the range of perf_event's runs.
sort -k4,4n figures | awk '
	{ key = $1 " " $2 " " $3; values[key, ++count[key]] = $4 }
	function median(key) { return values[key, int((count[key] + 1) / 2)] }
	function spread(key) { return values[key, count[key]] - values[key, 1] }
	function cell(key) {
		return count[key] ? sprintf("%d (%d to %d)", median(key), values[key, 1], values[key, count[key]]) : ""
	}
	function row(measure,    ours, theirs, is_met) {
		ours = "driver " measure
		theirs = "perf " measure
		is_met = median(ours) <= median(theirs) + spread(theirs) / 2
		printf "%-20s%-22s%-22s%-22s%.2f, %s\n", measure, cell("none " measure), cell(theirs), cell(ours),
			median(ours) / median(theirs), is_met ? "met" : "MISSED"
		missed += !is_met
	}
	END {
		printf "%-20s%-22s%-22s%-22s%s\n", "median ms (range)", "no profiler", "perf_event", "driver", "driver / perf_event"
		row("compute workload"); row("compute daemon"); row("processes workload"); row("processes daemon")
		exit missed > 0
	}'
