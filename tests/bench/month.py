"""A generated history, whose samples are drawn from a real recording."""
import shutil
from pathlib import Path

from measuring import PROGRAMS, TOP, measure, output_of, program

START, HOUR, DAY = 1767225600, 3600, 86400  # As in make_month.c.


def record_seed(tools: Path, top: Path) -> Path:
    """One segment with the real stacks and tasks of a server, an interpreter and a build."""
    if not (top / "seed").exists():
        (top / "seed").mkdir()
        work = (f"{program('server')} 100000; /usr/bin/python3 {PROGRAMS}/interpreter.py 40; "
                f"make -sf {PROGRAMS}/parallel.mk TOP={TOP} FILES=8")
        measure([str(tools / "operf"), "--session-dir=seed", "--callgraph",
                 "--events=CPU_CLOCK:250007", "sh", "-c", work], str(top))
    return max((top / "seed/samples/current").iterdir(), key=lambda file: file.stat().st_size)


def generate(tools: Path, seed: Path, path: Path, seconds: int, rate: int, later: int = 0) -> str:
    generator = str(tools.parent / "tests/bench/make_month")
    said = output_of([generator, *map(str, [seed, path, seconds, rate, later])], str(path.parent))
    if not (path / "images").exists():
        shutil.copytree(seed.parents[2] / "images", path / "images")
    return said
