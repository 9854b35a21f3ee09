"""Times `opreport -c --inline` on template-heavy C++ that has over 50 MB of DWARF."""
import re
import statistics
from pathlib import Path

from measuring import PROGRAMS, measure
from software_programs import run_in

LEAST_BYTES = 50 << 20
MOST_SECONDS = 10
DRIVER = """#include <time.h>
int {declarations};
int main(int argc, char **argv) {{ while (clock() < 3 * CLOCKS_PER_SEC) {{ {calls} }} }}"""


def dwarf_bytes(path: Path) -> int:
    """Without the strings, which the linker merges."""
    sizes = run_in(path.parent, "size", "-A", path)
    return sum(map(int, re.findall(r"^\.debug_(?!str)\S+ +(\d+)", sizes, re.M)))


def build(place: Path) -> Path:
    """Copies of one unit, each with its own code and DWARF, and all of them run."""
    run_in(place, "/usr/bin/g++", "-O2", "-g", "-std=c++17", "-DSIZE=3", "-fno-gnu-unique", "-c",
           PROGRAMS / "templates.cc")
    run_in(place, "ld", "-r", "--force-group-allocation", "templates.o", "-o", "unit.o")
    copies = [f"copy{i}" for i in range(LEAST_BYTES // dwarf_bytes(place / "unit.o") + 1)]
    for copy in copies:
        run_in(place, "objcopy", f"--redefine-sym=main={copy}", "-G", copy, "unit.o", f"{copy}.o")
    (place / "driver.c").write_text(DRIVER.format(
        declarations=", ".join(f"{copy}(int, char **)" for copy in copies),
        calls=" ".join(f"{copy}(argc, argv);" for copy in copies)))
    run_in(place, "gcc", "driver.c", *[f"{copy}.o" for copy in copies], "-lstdc++", "-o", "large")
    return place / "large"


def run(place: Path, tools: Path) -> bool:
    program, opreport = build(place), str(tools / "opreport")
    print(f"\n== dwarf: {dwarf_bytes(program) >> 20} MB of it, and 3 s of samples at two rates")
    rows = []
    for period in 1000003, 50021:
        run_in(place, tools / "operf", "--callgraph", f"--events=CPU_CLOCK:{period}", program,
               "thequickbrownfox")
        if run_in(place, opreport, "-c", "--inline") == run_in(place, opreport, "-c"):
            print("the report has no inlined frames: MISSED")
            return False
        counts = re.findall(r"^ +\w+ +(\d+) ", run_in(place, opreport, "-dn"), re.M)
        costs = [measure([opreport, "-c", "--inline"], str(place)) for _ in range(3)]
        rows.append((len(counts), statistics.median(cost.cpu for cost in costs)))
        print(f"{sum(map(int, counts)):6} samples at {len(counts):5} addresses: "
              f"{rows[-1][1]:.2f} s of CPU, {costs[0].megabytes:.0f} MB")
    (few, quick), (many, slow) = rows
    is_met = slow < MOST_SECONDS and slow / quick <= many / few
    print(f"under {MOST_SECONDS} s, and growing no faster than the addresses: "
          f"{'met' if is_met else 'MISSED'}")
    return is_met
