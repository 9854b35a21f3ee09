"""Ten times the samples, threads, processes or mappings."""
import tempfile

from measuring import Cost, in_turn, measure, program
from ours import operf
from plan import Plan, Size
from table import Table, Target, at_most, ratios

KINDS = ["samples", "threads", "processes", "mappings"]
# The stacks stay the same, so more samples of them should take no more memory.
SAME_STACKS = Target("at most 1.2 for samples", most=1.2)


def try_once(plan: Plan, kind: str, count: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as cwd:
        costs = {"operf": measure([*operf(plan), program("swarm"), kind, str(count)], cwd)}
        for option in "-l", "-c", "--by=thread":
            costs[f"opreport {option}"] = measure([plan.tool("opreport"), option], cwd)
    return costs


def measure_row(plan: Plan) -> Table:
    few = 400 if plan.size == Size.FULL else 200
    table = Table("Ten times as much", f"From {few:,} to {10 * few:,} pieces of work: all in one "
                  "thread, or each in its own thread, process or mapping.")
    for kind in KINDS:
        runs: dict[int, list[dict[str, Cost]]] = {few: [], 10 * few: []}
        for run in range(plan.runs):
            for count in in_turn(list(runs), run):
                runs[count].append(try_once(plan, kind, count))
        for tool in runs[few][0]:
            small, large = ([costs[tool] for costs in its] for its in runs.values())
            table.add(kind, f"`{tool}`: CPU for the larger, ms", [1000 * one.cpu for one in large])
            table.add(kind, f"`{tool}`: times the CPU",
                      ratios([one.cpu for one in large], [one.cpu for one in small]), at_most(11))
            table.add(kind, f"`{tool}`: times the memory",
                      [max(one.megabytes for one in large) / max(one.megabytes for one in small)],
                      SAME_STACKS if kind == "samples" else Target(SAME_STACKS.words))
    return table
