"""Records with perf and samply, and reads what their files hold."""
import functools
import gzip
import json
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from measuring import TOP, output_of, program
from plan import Plan

Stack = list[tuple[str, int]]  # The user frames: a file's base name, and an offset.
ROOT_REACH = 64  # Bytes, which hold the calls of exit() and of the libraries' constructors.
OUTER_FRAMES = 6  # Only these tell whether a stack is whole.
PERF_FILE, SAMPLY_FILE = "perf.data", "profile.json.gz"
SAMPLY = shutil.which("samply") or str(TOP / "build-tools" / "samply" / "bin" / "samply")


def perf_record(plan: Plan, has_stacks: bool = True) -> list[str]:
    return ["perf", "record", *["--call-graph=dwarf"] * has_stacks, "-e", "cpu-clock",
            "-c", str(plan.period_ns), "--"]


def samply_record(plan: Plan) -> list[str]:
    return [SAMPLY, "record", "--save-only", f"--rate={1e9 / plan.period_ns}", "-o", SAMPLY_FILE,
            "--"]


def perf_samples(said: str) -> int:
    """From the last line of `perf record`."""
    return int(re.findall(r"\((\d+) samples\)", said)[-1])


def perf_stacks(cwd: str) -> Iterator[Stack]:
    text = output_of(["perf", "script", "-F", "tid,ip,dso", "--no-inline", "--max-stack=1000"], cwd)
    for sample in text.split("\n\n"):
        yield [(Path(file).name, int(offset, 16))
               for offset, file in re.findall(r"^\s+(\w+) \((?!\[kernel)(.*)\)$", sample, re.M)]


def samply_stacks(cwd: str) -> Iterator[Stack]:
    """Of the samples taken on a CPU. Its file is in the Firefox Profiler's processed format."""
    with gzip.open(Path(cwd, SAMPLY_FILE)) as file:
        profile = json.load(file)
    for thread in profile["threads"]:
        nodes, frames = thread["stackTable"], thread["frameTable"]
        resources = [thread["funcTable"]["resource"][function] for function in frames["func"]]
        files = [profile["libs"][thread["resourceTable"]["lib"][resource]]["name"]
                 if resource >= 0 else "" for resource in resources]
        stacks: dict[int | None, Stack] = {None: []}
        for node, (frame, caller) in enumerate(zip(nodes["frame"], nodes["prefix"])):
            stacks[node] = outer = stacks[caller]
            category = profile["meta"]["categories"][frames["category"][frame]]["name"]
            if len(outer) < OUTER_FRAMES and category != "Kernel":
                stacks[node] = [(files[frame], frames["address"][frame]), *outer]
        for node, cpu in zip(thread["samples"]["stack"], thread["samples"]["threadCPUDelta"]):
            if cpu:
                yield stacks[node]


@functools.cache
def roots() -> Stack:
    lines = output_of([program("roots")], "/").splitlines()
    return [(file, int(offset)) for file, offset in map(str.split, lines)]


def whole_share(stacks: Iterable[Stack]) -> float:
    """Of those with user frames, the share that reach main() or the like. This errs in the peers'
    favour: their stacks need not go on to the very start, as ours must."""
    are_whole = [any(file == root_file and abs(offset - root) < ROOT_REACH
                     for file, offset in stack[-OUTER_FRAMES:] for root_file, root in roots())
                 for stack in stacks if stack]
    return 100 * sum(are_whole) / len(are_whole)
