"""The daemon on a busy machine, with stacks at its default rate of about 2 kHz."""
import os
import re
import sys
import time
from pathlib import Path

from measuring import fresh_directories, measure, output_of, program
from ours import read_session
from plan import CPUS, Plan
from table import Table, Target, at_most

PERIOD_NS = 500000
PROBE_STACK_KB = 8
PARALLEL = ["make", "server"]


def cpu_of(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # The clock that clock_getcpuclockid() gives.


def memory_of(pid: int) -> tuple[float, float]:
    """Its peak without the rings, and the rings of one CPU, in MB."""
    rings = re.findall(r"\[perf_event\]\nSize: +(\d+).*?\nRss: +(\d+)",
                       Path(f"/proc/{pid}/smaps").read_text(), re.S)
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
    return ((peak - sum(int(resident) for _, resident in rings)) / 1024,
            sum(int(size) for size, _ in rings) / 1024 / os.sysconf("SC_NPROCESSORS_ONLN"))


def interrupts(prefix: list[str], cwd: str) -> float:
    """The percentage of a busy CPU that they take."""
    return 100 * float(output_of([*prefix, program("gaps"), str(PROBE_STACK_KB)], cwd))


def on_every_cpu(plan: Plan, workload: str) -> list[str]:
    copies = 1 if workload in PARALLEL else CPUS
    return ["sh", "-c", f'for i in $(seq {copies}); do "$@" & done; wait', "sh",
            *plan.command(workload)]


def try_once(plan: Plan, workload: str, cwd: str) -> dict[tuple[str, Target], float]:
    opcontrol, session = plan.tool("opcontrol"), Path(cwd, "oprofile_data")
    usual = interrupts([], cwd)
    floor = interrupts([program("timer"), str(PERIOD_NS)], cwd)
    output_of([opcontrol, f"--session-dir={session}", "--source=perf", "--no-vmlinux",
               "--callgraph=all", f"--event=CPU_CLOCK:{PERIOD_NS}", "--start"], cwd)
    try:
        pid = int((session / "lock").read_text())
        sampled = interrupts([], cwd)
        before = cpu_of(pid)
        work = measure(on_every_cpu(plan, workload), cwd)
        cpu = cpu_of(pid) - before
        memory, ring = memory_of(pid)
    finally:
        output_of([opcontrol, "--shutdown"], cwd)
    machine, recorded = work.wall * CPUS, read_session(plan, cwd)
    return {
        ("The work's share of the machine, %", Target("")): 100 * work.cpu_with_children / machine,
        ("The daemon's own CPU, % of the machine", at_most(1.5)): 100 * cpu / machine,
        ("Its peak memory without the rings, MB", at_most(64)): memory,
        ("Rings for each CPU, MB", Target("")): ring,
        ("Samples lost", Target("none", most=0)): recorded.lost,
        ("The kernel's cost, % of a busy CPU", Target("")): sampled - usual,
        ("That of a timer that records nothing", Target("")): floor - usual,
    }


def measure_row(plan: Plan) -> Table:
    if os.geteuid():
        sys.exit("the daemon's row needs root; run as root, or choose other rows with --row")
    table = Table("The daemon on a busy machine")
    for workload in plan.workloads:
        runs = [try_once(plan, workload, cwd) for cwd in fresh_directories(max(plan.runs - 1, 1))]
        for label, target in runs[0]:
            table.add(workload, label, [run[label, target] for run in runs], target)
    return table
