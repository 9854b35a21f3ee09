"""Records with operf, and reads what a session holds."""
import re
from dataclasses import dataclass
from pathlib import Path

from measuring import output_of
from plan import Plan

NO_STACK = "the kernel could not copy the stack"


@dataclass
class Session:
    samples: int
    lost: int
    whole: int
    cuts: dict[str, int]  # By cause.
    size: int
    kept_size: int

    def whole_share(self) -> float:
        """Of the samples for which the kernel gave a stack."""
        return 100 * self.whole / (self.samples - self.cuts.get(NO_STACK, 0))


def operf(plan: Plan, has_stacks: bool = True) -> list[str]:
    return [plan.tool("operf"), *["--callgraph"] * has_stacks,
            f"--events=CPU_CLOCK:{plan.period_ns}"]


def totals_in(health: str) -> dict[str, int]:
    """The counts that opreport --health prints, by their words."""
    return {what: int(count) for count, what in re.findall(r"^(\d+) +\S+ +(.*)$", health, re.M)}


def read_session(plan: Plan, cwd: str) -> Session:
    health = output_of([plan.tool("opreport"), "--health"], cwd)

    def size_of(pattern: str) -> int:
        return sum(file.stat().st_size for file in Path(cwd, "oprofile_data").glob(pattern))

    totals = totals_in(health)
    on_cuts = health.partition(" cut stacks\n")[2].partition(" named\n")[0]
    cuts = {cause: int(count)
            for count, cause in re.findall(r"^(\d+) +\S+ +(\S.*)$", on_cuts, re.M)
            if not cause.startswith(("in ", "at "))}
    return Session(totals["recorded"], totals["lost"], totals["whole stacks"], cuts,
                   size_of("samples/current/*"), size_of("images/*"))
