"""Recording with call graphs: the recorder's CPU, the slowdown, whole stacks, and bytes."""
import statistics
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import peers
from measuring import MB, Cost, costed, fresh_directories, in_turn, measure, program, read_cost
from ours import Session, operf, read_session
from plan import Plan, Size
from table import Table, Target, at_least, at_most, ratios

BARE, FLOOR = "no profiler", "a timer that records nothing"


@dataclass
class Trial:
    recorder: Cost
    work: Cost
    samples: int = 0
    size: int = 0
    whole_share: float | None = None
    session: Session | None = None


Trials = dict[str, list[Trial]]


def prefix_of(plan: Plan, contender: str) -> list[str]:
    if contender == FLOOR:
        return [program("timer"), str(plan.period_ns)]
    return {BARE: [], "operf": operf(plan), "perf": peers.perf_record(plan),
            "samply": peers.samply_record(plan)}[contender]


def try_once(plan: Plan, contender: str, command: list[str], reads_stacks: bool) -> Trial:
    with tempfile.TemporaryDirectory() as cwd:
        recorder = measure(prefix_of(plan, contender) + costed(command, Path(cwd, "cost")), cwd)
        trial = Trial(recorder, read_cost(Path(cwd, "cost")))
        if contender == "operf":
            trial.session = read_session(plan, cwd)
            trial.samples, trial.size = trial.session.samples, trial.session.size
        elif contender == "perf":
            trial.samples = peers.perf_samples(recorder.said)
            trial.size = Path(cwd, peers.PERF_FILE).stat().st_size
            if reads_stacks:
                trial.whole_share = peers.whole_share(peers.perf_stacks(cwd))
        elif contender == "samply":
            stacks = list(peers.samply_stacks(cwd))
            trial.samples, trial.size = len(stacks), Path(cwd, peers.SAMPLY_FILE).stat().st_size
            trial.whole_share = peers.whole_share(stacks)
    return trial


def add_cpu(table: Table, column: str, trials: Trials, idle: dict[str, float]) -> None:
    """`idle` has each recorder's CPU time for recording `true`."""
    def per_sample(name: str, less: float = 0) -> list[float]:
        return [1e6 * (trial.recorder.cpu - less) / trial.samples for trial in trials[name]]

    for name in idle:
        table.add(column, f"Recorder's CPU for a sample, µs: {name}", per_sample(name))
    rivals = [name for name in idle if name != "operf"]
    best = min(rivals, key=lambda name: statistics.median(per_sample(name)))
    table.add(column, "Ours over " + ("the better peer's" if rivals[1:] else f"{best}'s"),
              ratios(per_sample("operf"), per_sample(best)), Target("at most 1/3", most=1 / 3))
    for name in idle:
        table.add(column, f"The same less that of recording `true`, µs: {name}",
                  [statistics.median(per_sample(name, idle[name]))])
    for name in idle:
        table.add(column, f"Peak memory, MB: {name}",
                  [max(trial.recorder.megabytes for trial in trials[name])])


def add_slowdown(table: Table, column: str, trials: Trials, rivals: list[str]) -> None:
    walls = {name: [trial.work.wall for trial in its] for name, its in trials.items()}
    if BARE in walls:
        table.add(column, "The work's time with no profiler, s", walls[BARE])
        for name in FLOOR, "operf", *rivals:
            table.add(column, f"Slowdown, %: {name}",
                      [100 * (ratio - 1) for ratio in ratios(walls[name], walls[BARE])])
    for name in rivals:
        values = ratios(walls["operf"], walls[name])
        target = Target("at most 1, plus half the range", most=1 + (max(values) - min(values)) / 2)
        table.add(column, f"The work's time under operf over that under {name}", values,
                  target if values[1:] else Target("not judged by one run"))


def add_stacks(table: Table, column: str, trials: Trials, rivals: list[str]) -> None:
    sessions = [trial.session for trial in trials["operf"] if trial.session]
    table.add(column, "Samples lost in all runs", [sum(one.lost for one in sessions)],
              Target("none", most=0))
    for name in rivals:  # One that loses a mapping's record can unwind nothing through it.
        table.add(column, f"Runs in which {name} lost data",
                  [sum("lost " in trial.recorder.said.lower() for trial in trials[name])])
    table.add(column, "Whole stacks, %: operf", [one.whole_share() for one in sessions],
              at_least(99.5))
    for name in rivals:
        shares = [trial.whole_share for trial in trials[name] if trial.whole_share is not None]
        if shares:
            table.add(column, f"Whole stacks, %: {name}", shares)


def add_bytes(table: Table, column: str, trials: Trials, rivals: list[str]) -> None:
    each = {name: [trial.size / trial.samples for trial in trials[name]]
            for name in ["operf", *rivals]}
    for name, values in each.items():
        table.add(column, f"Bytes for a sample: {name}", [statistics.median(values)])
    table.add(column, "perf's over ours", ratios(each["perf"], each["operf"]), at_least(300))
    if "samply" in rivals:
        table.add(column, "Ours over samply's", ratios(each["operf"], each["samply"]), at_most(0.6))
    table.add(column, "Kept images, not counted above, MB",
              [max(trial.session.kept_size for trial in trials["operf"] if trial.session) / MB])


def add_cuts(table: Table, column: str, trials: Trials) -> None:
    sessions = [trial.session for trial in trials["operf"] if trial.session]
    samples = sum(one.samples for one in sessions)
    for cause, count in sum((Counter(one.cuts) for one in sessions), Counter()).most_common():
        table.add(column, f"Our cut stacks, %: {cause}", [100 * count / samples])


def compare(plan: Plan, table: Table, rivals: list[str]) -> Table:
    is_emulated = plan.size == Size.EMULATED
    contenders = [*[BARE, FLOOR] * (not is_emulated), "operf", *rivals]
    idle = {name: min(measure([*prefix_of(plan, name), "true"], cwd).cpu
                      for cwd in fresh_directories(2))
            for name in ["operf", *rivals]}
    for workload in plan.workloads:
        trials: Trials = {name: [] for name in contenders}
        for cwd in fresh_directories(1):  # Nobody is to pay for filling the page cache.
            measure(replace(plan, size=Size.LEAST).command(workload), cwd)
        for run in range(plan.runs):
            for name in in_turn(contenders, run):
                # perf takes longer to unwind its stacks than all the rest of a run takes.
                reads_stacks = run == 0 and not is_emulated
                trials[name].append(try_once(plan, name, plan.command(workload), reads_stacks))
        for name in "operf", *rivals:
            table.add(workload, f"Samples: {name}",
                      [statistics.median(trial.samples for trial in trials[name])])
        add_cpu(table, workload, trials, idle)
        for add in add_slowdown, add_stacks, add_bytes:
            add(table, workload, trials, rivals)
        add_cuts(table, workload, trials)
    return table
