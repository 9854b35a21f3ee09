"""The wait for a report, beside perf report."""
import tempfile

from measuring import Cost, in_turn, measure
from ours import operf
from peers import perf_record
from plan import Plan
from table import Table, Target, at_least, ratios

TURNS_OF_A_SHORT_COMMAND = 3


def compare(plan: Plan, table: Table, workload: str, has_stacks: bool) -> None:
    option, perfs, target = (("-c", ["--no-inline"], 15) if has_stacks else ("-l", [], 2))
    commands = {f"opreport {option}": [plan.tool("opreport"), option],
                " ".join(["perf report --stdio", *perfs]): ["perf", "report", "--stdio", *perfs]}
    # perf takes many seconds over stacks, and varies little.
    turns = max(plan.runs - 1, 1) if has_stacks else plan.runs * TURNS_OF_A_SHORT_COMMAND
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as cwd:
        for record in operf, perf_record:
            measure(record(plan, has_stacks) + plan.command(workload), cwd)
        for turn in range(turns):
            for name in in_turn(list(commands), turn):
                costs[name].append(measure(commands[name], cwd))
    for name, its in costs.items():
        table.add(workload, f"`{name}`, s", [cost.wall for cost in its])
    ours, theirs = costs.values()
    table.add(workload, f"perf's time over that of `{option}`",
              ratios([cost.wall for cost in theirs], [cost.wall for cost in ours]),
              at_least(target))
    our_peak, their_peak = (max(cost.megabytes for cost in its) for its in (ours, theirs))
    table.add(workload, f"Peak memory of `{option}`, MB", [our_peak],
              Target("less than perf's", most=their_peak) if has_stacks else Target(""))
    table.add(workload, f"perf's peak memory beside `{option}`, MB", [their_peak])


def measure_row(plan: Plan, has_stacks: bool) -> Table:
    table = Table("Reports of call graphs" if has_stacks else "Reports of flat recordings")
    for workload in plan.workloads:
        compare(plan, table, workload, has_stacks)
    return table
