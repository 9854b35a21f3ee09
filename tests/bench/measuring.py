"""What the benchmarks share: a command's cost, their own programs, and their options."""
import argparse
import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
PROGRAMS = HERE / "programs"
PERIOD_NS = 250000
MB = 1024 * 1024
COMPILER = ["/usr/bin/g++", "-O2", "-std=c++17", "-DSIZE=4", "-c", str(PROGRAMS / "templates.cc"),
            "-o", "/dev/null"]
Item = TypeVar("Item")


@dataclass
class Cost:
    wall: float
    cpu: float  # Of the process's own threads, and not of its children.
    cpu_with_children: float
    megabytes: float  # Its own peak resident size.
    was_stopped: bool = False
    said: str = ""  # On standard error.


@functools.cache
def program(name: str) -> str:
    """Builds programs/NAME.c, unless that has been done."""
    source, built = PROGRAMS / f"{name}.c", TOP / "build" / "bench" / name
    if not built.exists() or built.stat().st_mtime < source.stat().st_mtime:
        built.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["gcc", "-O2", "-D_GNU_SOURCE", "-pthread", source, "-o", built], check=True)
    return str(built)


def costed(command: list[str], file: Path) -> list[str]:
    """A command that runs this one, and leaves the file for read_cost()."""
    return [program("cost"), str(file), *command]


def read_cost(file: Path) -> Cost:
    wall, cpu, cpu_with_children, kilobytes = map(int, file.read_text().split())
    return Cost(wall / 1e9, cpu / 1e9, cpu_with_children / 1e9, kilobytes / 1024)


def environment(home: str) -> dict[str, str]:
    """No tool finds the user's settings or caches, or asks a server."""
    return {**os.environ, "HOME": home, "OPROFILE_CONFIG_DIR": home, "DEBUGINFOD_URLS": ""}


def measure(command: list[str], cwd: str, most_seconds: float = float("inf")) -> Cost:
    with tempfile.NamedTemporaryFile() as figures, tempfile.TemporaryFile() as errors:
        limited = ["timeout", str(most_seconds), *costed(command, Path(figures.name))]
        process = subprocess.Popen(limited, cwd=cwd, env=environment(cwd), stdin=subprocess.DEVNULL,
                                   stdout=subprocess.DEVNULL, stderr=errors)
        try:
            was_stopped = process.wait() == 124
        finally:
            process.terminate()
        errors.seek(0)
        said = errors.read().decode(errors="replace")
        if process.returncode and not was_stopped:
            sys.exit(f"{' '.join(command)} failed:\n{said}")
        cost = read_cost(Path(figures.name))
    cost.was_stopped, cost.said = was_stopped, said
    return cost


def output_of(command: list[str], cwd: str) -> str:
    done = subprocess.run(command, cwd=cwd, env=environment(cwd), capture_output=True, text=True,
                          errors="replace", stdin=subprocess.DEVNULL)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def fresh_directories(count: int) -> Iterator[str]:
    for _ in range(count):
        with tempfile.TemporaryDirectory() as directory:
            yield directory


def in_turn(contenders: Sequence[Item], run: int) -> list[Item]:
    """Each run starts with another, so that none always has the same place."""
    first = run % len(contenders)
    return [*contenders[first:], *contenders[:first]]


def option_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=int, default=3, help="how often to measure each thing")
    parser.add_argument("--bin", type=Path, default=TOP / "build" / "bin", help="our tools")
    return parser


def parse_options(description: str) -> tuple[int, Path]:
    """The number of runs, and the directory with our tools."""
    options = option_parser(description).parse_args()
    return options.runs, options.bin.resolve()
