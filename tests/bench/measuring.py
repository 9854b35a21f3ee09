"""What the benchmarks share: a command's cost, and their options."""
import argparse
import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PERIOD_NS = 250000
COMPILER = ["/usr/bin/g++", "-O2", "-std=c++17", "-c", str(HERE / "templates.cc"),
            "-o", "/dev/null"]


@dataclass
class Cost:
    wall: float
    cpu: float  # Of the process's own threads, and not of its children.
    megabytes: float
    was_stopped: bool


def measure(command: list[str], cwd: str, most_seconds: float = float("inf")) -> Cost:
    start = time.monotonic()
    with tempfile.TemporaryFile() as errors, contextlib.ExitStack() as on_interrupt:
        process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=errors,
                                   env={**os.environ, "HOME": cwd, "DEBUGINFOD_URLS": ""},
                                   process_group=0)
        # The whole group: perf's addr2line and objdump would run on for minutes without it.
        on_interrupt.callback(os.killpg, process.pid, signal.SIGKILL)
        proc = Path(f"/proc/{process.pid}")
        peak, was_stopped = 0, False
        # Left unreaped, it still shows its own CPU time apart from its children's.
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
            found = re.search(r"VmHWM:\s*(\d+)", (proc / "status").read_text())
            peak = int(found[1]) if found else peak
            if time.monotonic() - start > most_seconds:
                os.killpg(process.pid, signal.SIGKILL)
                was_stopped = True
            time.sleep(0.002)
        wall = time.monotonic() - start
        on_interrupt.pop_all()
        fields = (proc / "stat").read_text().rpartition(")")[2].split()
        if process.wait() and not was_stopped:
            errors.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{errors.read().decode(errors='replace')}")
    cpu = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return Cost(wall, cpu, peak / 1024, was_stopped)


def parse_options(description: str) -> tuple[int, Path]:
    """The number of runs, and the directory with our tools."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--bin", type=Path, default=HERE.parent.parent / "build" / "bin")
    options = parser.parse_args()
    return options.runs, options.bin.resolve()
