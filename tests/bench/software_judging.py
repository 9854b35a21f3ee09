"""Reads each profiler's stacks and names, and judges both by the same rules."""
import bisect
import functools
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from software_programs import run_in

# A stripped program's _start has no name, but what it calls has.
ROOTS = {"_start", "_dl_start", "_dl_start_user", "__libc_start_main", "__libc_start_main_impl",
         "__libc_start_call_main", "clone", "__clone", "clone3", "__clone3", "__GI___clone3",
         "start_thread", "runtime.goexit", "runtime.mstart", "runtime.mcall", "runtime.morestack",
         "runtime.rt0_go"}
# Where a stack has no part in user space, or an interrupt has nothing to do with that part.
KERNEL_ROOTS = {"do_exit", "bprm_execve", "ret_from_fork", "[irq]", "[softirq]"}


def bare(name: str) -> str:
    """Without a symbol's version, or the mark of Go's assembly."""
    return re.sub(r"@.*|\.abi0$", "", name)


class Binary:
    """What readelf finds in a file, and in its debug file if that is installed."""

    def __init__(self, path: str):
        text = run_in(Path(), "readelf", "-Wnl", "--syms", path)
        self.segments = [[int(number, 16) for number in found] for found in
                         re.findall(r"^ +LOAD +(\S+) (\S+) \S+ (\S+) \S+ R E", text, re.M)]
        for head, tail in re.findall(r"Build ID: (..)(\w+)", text):
            debug = Path(f"/usr/lib/debug/.build-id/{head}/{tail}.debug")
            text += run_in(Path(), "readelf", "-W", "--syms", debug) if debug.exists() else ""
        self.functions: dict[int, list[tuple[int, str]]] = {}
        for start, size, name in re.findall(r"^ *\d+: (\w+) +(\w+) I?FUNC +\w+ +\w+ +\d+ (.+)$",
                                            text, re.M):
            if int(size, 0):
                self.functions.setdefault(int(start, 16), []).append((int(size, 0), bare(name)))
        self.starts = sorted(self.functions)

    def address_of(self, offset: int) -> int:
        return next((offset - start + address for start, address, size in self.segments
                     if start <= offset < start + size), 0)

    def names_at(self, address: int) -> set[str]:
        start = self.starts[bisect.bisect(self.starts, address) - 1] if self.starts else 0
        return {name for size, name in self.functions.get(start, [])
                if start <= address < start + size}


@functools.cache
def binary_at(image: str) -> Binary | None:
    is_file = image.startswith("/") and not re.match(r"/proc/|/tmp/perf-\d+\.map", image)
    return Binary(image) if is_file and Path(image).is_file() else None


@dataclass
class Verdict:
    stacks: int = 0
    whole: int = 0
    skipping: int = 0
    samples: int = 0
    nameable: int = 0
    misses: Counter[str] = field(default_factory=Counter)  # Of the nameable, by what was given.

    def add_stack(self, user: list[str], kernel: list[str], count: int) -> None:
        self.stacks += count
        roots = ROOTS & set(map(bare, user)) if user else KERNEL_ROOTS & set(kernel)
        if roots and "[cut]" not in user:
            self.whole += count
            self.skipping += count if "[skipped]" in user else 0

    def add_name(self, image: str, address: int, name: str | None, count: int) -> None:
        self.samples += count
        binary = binary_at(image)
        true_names = binary.names_at(address) if binary else None
        if true_names == set() or "vdso" in image:
            return
        self.nameable += count
        if not name or (true_names and bare(name) not in true_names):
            self.misses[f"{name or 'no name'} in {image}"] += count


def judge_ours(opreport: Path, cwd: Path) -> Verdict:
    verdict = Verdict()
    for line in run_in(cwd, opreport, "--format=folded", "-Dnone").splitlines():
        stack, count = line.rsplit(" ", 1)
        owner, *frames = stack.split(";")
        verdict.add_stack([frame for frame in frames if not frame.endswith("_[k]")],
                          [owner, *(frame.removesuffix("_[k]") for frame in frames)], int(count))
    image, name = "", None
    for line in run_in(cwd, opreport, "-dfn", "--merge=lib", "-Dnone").splitlines():
        if found := re.fullmatch(r"\w+ +\d+ +\S+ +(anon \(.*?\)|\S+) +(.*)", line):
            image, name = found[1], found[2]
            name = None if name == image or name.startswith(("/", "anon ", "[")) else name
        elif found := re.match(r" +(\w+) +(\d+) ", line):
            verdict.add_name(image, int(found[1], 16), name, int(found[2]))
    return verdict


def judge_perf(cwd: Path) -> Verdict:
    verdict = Verdict()
    text = run_in(cwd, "perf", "script", "-F", "tid,ip,sym,dso",
                  "--no-inline", "--no-demangle", "--max-stack=100000")
    for sample in text.strip().split("\n\n"):
        frames = re.findall(r"^\t *(\w+) (.*) \((.*)\)$", sample, re.M)
        verdict.add_stack([name for ip, name, _ in frames if int(ip, 16) < 1 << 63],
                          [name for _, name, _ in frames], 1)
        if not frames:
            continue
        ip, name, image = frames[0]
        binary = binary_at(image)
        verdict.add_name(image, binary.address_of(int(ip, 16)) if binary else 0,
                         None if name == "[unknown]" else name, 1)
    return verdict
