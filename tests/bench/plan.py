"""What one run of the benchmark is to do, and the work that it profiles."""
import os
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from measuring import PERIOD_NS, PROGRAMS, TOP, program

WORKLOADS = ["g++", "python3", "make", "server"]
CPUS = len(os.sched_getaffinity(0))


class Size(IntEnum):
    LEAST = 0
    EMULATED = 1
    QUICK = 2
    FULL = 3


@dataclass
class Plan:
    tools: Path
    runs: int
    size: Size
    workloads: list[str]
    period_ns: int = PERIOD_NS

    def tool(self, name: str) -> str:
        return str(self.tools / name)

    def command(self, workload: str) -> list[str]:
        def sized(*amounts: int) -> int:
            return amounts[self.size]

        return {
            "g++": ["/usr/bin/g++", "-O2", "-std=c++17", f"-DSIZE={sized(0, 0, 2, 4)}",
                    "-E" if self.size == Size.LEAST else "-c",
                    str(PROGRAMS / "templates.cc"), "-o", "/dev/null"],
            "python3": ["/usr/bin/python3", str(PROGRAMS / "interpreter.py"),
                        str(sized(0, 5, 20, 30))],
            "make": ["make", f"-j{CPUS}", "-f", str(PROGRAMS / "parallel.mk"), f"TOP={TOP}",
                     f"FILES={sized(1, 10, 34, 60)}"],
            "server": [program("server"), str(sized(0, 4000, 30000, 50000))],
        }[workload]
