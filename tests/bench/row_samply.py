"""Recording beside samply and perf: here if samply will start, or else in an emulated guest."""
import base64
import dataclasses
import os
import pickle
import subprocess
import sys
from pathlib import Path

from measuring import HERE, program
from peers import SAMPLY
from plan import Plan, Size
from row_recording import compare
from table import Table

TITLE = "Recording, beside samply too"
# Emulation makes a sample over ten times as dear, and at 4 kHz the recorders would fall behind.
EMULATED_PERIOD_NS = 1000000
RIVALS = ["perf", "samply"]


def paranoia() -> int:
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def in_guest(plan: Plan) -> Table:
    for name in "cost", "roots", "server":
        program(name)  # The guest cannot write here.
    emulated = dataclasses.replace(plan, tools=Path("/tools"), runs=max(plan.runs // 3, 1),
                                   size=Size.EMULATED, period_ns=EMULATED_PERIOD_NS)
    done = subprocess.run([HERE / "in_guest", plan.tools, SAMPLY, "/usr/bin/python3", __file__,
                           pickle.dumps(emulated).hex()], stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit("the comparison with samply failed")
    table: Table = pickle.loads(base64.b64decode(done.stdout))
    table.note = (f"samply refuses to start where `perf_event_paranoid` is {paranoia()}, so all "
                  f"three ran in a guest with Linux 6.12 under QEMU's software emulation, on less "
                  f"work, at {1e6 / EMULATED_PERIOD_NS:g} kHz. Runs: {emulated.runs}. "
                  "Only the ratios say anything of a real machine.")
    return table


def measure_row(plan: Plan) -> Table:
    if not os.access(SAMPLY, os.X_OK):
        sys.exit("samply is missing; put it in PATH, or install micromamba, with which "
                 "./setup bench fetches it, or choose other rows with --row")
    return in_guest(plan) if paranoia() > 1 else compare(plan, Table(TITLE), RIVALS)


if __name__ == "__main__":
    result = compare(pickle.loads(bytes.fromhex(sys.argv[1])), Table(TITLE), RIVALS)
    print(base64.encodebytes(pickle.dumps(result)).decode())
