"""What one of the recorder's threads can unwind, and so what a large server needs. The recorder
is profiled with operf, which tells the lanes' work from what one thread does for them all."""
import math
from dataclasses import replace
from pathlib import Path

import peers
from measuring import fresh_directories, output_of
from ours import operf, read_session
from plan import Plan, Size
from table import Table

SERVER_RATE = 256 * 2000
LANES = SERVER_RATE // 32000 + 1  # As daemon/crew.c chooses.
IN_LANES = "op_lane_try,op_journal_advance"
TWO_THREADS = ["env", "OPROFILE_THREADS=2"]
SUBJECT = "subject/oprofile_data"


def seconds_for_a_sample(plan: Plan, recorder: list[str], specs: list[str], cwd: str) -> float:
    Path(cwd, SUBJECT).mkdir(parents=True, exist_ok=True)
    output_of([*operf(plan), *TWO_THREADS, recorder[0], f"--session-dir={SUBJECT}", *recorder[1:]],
              cwd)
    folded = output_of([plan.tool("opreport"), "--format=folded", *specs], cwd)
    ticks = sum(int(line.rpartition(" ")[2]) for line in folded.splitlines())
    return ticks * plan.period_ns / 1e9 / read_session(plan, str(Path(cwd, SUBJECT).parent)).samples


def try_once(plan: Plan, command: list[str], cwd: str) -> dict[str, float]:
    output_of(["perf", "record", "--sample-cpu", "--call-graph=dwarf,32768", "--mmap-pages=16M",
               "-e", "cpu-clock", "-c", str(plan.period_ns), "-o", peers.PERF_FILE, "--",
               *command], cwd)
    lane = seconds_for_a_sample(plan, [plan.tool("opimport"), peers.PERF_FILE],
                                [f"under:{IN_LANES}"], cwd)
    order = seconds_for_a_sample(plan, [*operf(plan), *command],
                                 ["under:take_samples_until", f"not-under:{IN_LANES}"], cwd)
    return {
        "Samples a second for each thread, in a replay": 1 / lane,
        "Reading and dealing out a live sample, on one thread, µs": 1e6 * order,
        "256 busy CPUs at 2 kHz: CPUs' worth of work": SERVER_RATE * (lane + order),
        "The fewest threads that keep up":
            math.ceil(SERVER_RATE * lane / (1 - SERVER_RATE * order))
            if SERVER_RATE * order < 1 else math.inf,
        f"The share of the time that a recorder with {LANES} is at work, %":
            100 * SERVER_RATE * (order + lane / LANES),
    }


def measure_row(plan: Plan) -> Table:
    table = Table("Many CPUs")
    for workload in plan.workloads:
        command = replace(plan, size=Size.QUICK).command(workload)
        runs = [try_once(plan, command, cwd) for cwd in fresh_directories(max(plan.runs - 1, 1))]
        for label in runs[0]:
            table.add(workload, label, [run[label] for run in runs])
    return table
