"""A table of medians, ranges and targets, printed as Markdown."""
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Target:
    words: str
    least: float = -math.inf
    most: float = math.inf


def at_least(limit: float) -> Target:
    return Target(f"at least {limit:g}", least=limit)


def at_most(limit: float) -> Target:
    return Target(f"at most {limit:.2g}" if limit < 1 else f"at most {limit:g}", most=limit)


def ratios(above: Sequence[float], below: Sequence[float]) -> list[float]:
    """Run by run, so that the machine's drift falls out."""
    return [one / other for one, other in zip(above, below, strict=True)]


def number(value: float) -> str:
    """Three digits, and more for a share just short of 100%."""
    if 99 < value < 100:
        return f"{math.floor(value * 100) / 100:.2f}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4):.3g}"


@dataclass
class Table:
    title: str
    note: str = ""
    cells: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)
    misses: list[str] = field(default_factory=list)

    def put(self, column: str, measure: str, text: str, target: str = "") -> None:
        self.cells.setdefault((measure, target), {})[column] = text

    def add(self, column: str, measure: str, values: Sequence[float],
            target: Target = Target("")) -> None:
        median = statistics.median(values)
        text, least, most = number(median), number(min(values)), number(max(values))
        if least != most:
            text += f" ({least} to {most})"
        if not target.least <= median <= target.most:
            self.misses.append(f"{self.title}: {column}: {measure}: {text}, not {target.words}")
            text = f"**{text}, missed**"
        self.put(column, measure, text, target.words)

    def markdown(self) -> str:
        columns = list(dict.fromkeys(column for row in self.cells.values() for column in row))
        rows = [["Measure", "Target", *columns]]
        rows += [[*label, *(row.get(column, "") for column in columns)]
                 for label, row in self.cells.items()]
        lines = ["|" + "|".join(f" {cell} " if cell else " " for cell in row) + "|" for row in rows]
        lines.insert(1, "|---" * len(rows[0]) + "|")
        return "\n\n".join(filter(None, [f"### {self.title}", self.note, "\n".join(lines)])) + "\n"
