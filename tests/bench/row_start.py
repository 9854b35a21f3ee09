"""What it costs to start and end a recording."""
import tempfile

from measuring import in_turn, measure
from plan import Plan
from table import Table, at_least, ratios


def measure_row(plan: Plan) -> Table:
    table = Table("Starting and ending")
    commands = {"operf true": [plan.tool("operf"), "true"],
                "operf --callgraph true": [plan.tool("operf"), "--callgraph", "true"],
                "perf record true": ["perf", "record", "true"]}
    times: dict[str, dict[str, list[float]]] = {
        column: {name: [] for name in commands} for column in ("A new directory", "A used one")}
    for run in range(plan.runs + 2):
        for name in in_turn(list(commands), run):
            with tempfile.TemporaryDirectory() as cwd:
                for its in times.values():
                    its[name].append(1000 * measure(commands[name], cwd).wall)
    for column, its in times.items():
        for name, values in its.items():
            table.add(column, f"`{name}`, ms", values)
        table.add(column, "perf's time over that of `operf true`",
                  ratios(its["perf record true"], its["operf true"]), at_least(10))
    return table
