"""`ravqbot compare`"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from ravqbot.cli.dispatch import Result, aligned
from ravqbot.compare import results, sweep
from ravqbot.compare.in_world import cases_in_worlds
from ravqbot.compare.on_table import TableCase
from ravqbot.compare.paired import Difference, differences
from ravqbot.compare.scenarios import Scenario
from ravqbot.compare.variants import BASELINES, is_set, make_variants, own_governors, split
from ravqbot.errors import UsageError
from ravqbot.files import Destination
from ravqbot.learner import Settings, SettingsChoice
from ravqbot.learner.own_governor import GovernorFile
from ravqbot.offline.lessons import TableChoice, load_lesson
from ravqbot.progress import warn
from ravqbot.robot import RobotChoice, chosen_seed
from ravqbot.sim.conditions import load_conditions
from ravqbot.teachers import teacher_kind
from ravqbot.worlds import load_world

JOURNAL = "unfinished.jsonl"


@dataclass(frozen=True)
class Variants:
    governors: str | None
    presets: str | None
    vary: tuple[str, ...]
    own_budgets: bool
    config: Path | None
    assignments: tuple[str, ...]

    def load(self, guarded: bool) -> tuple[dict[str, Settings], dict[str, GovernorFile]]:
        governors = self.governors
        if governors is None and not (self.presets or self.vary or is_set("governor.kind", self.assignments)):
            governors = ",".join(BASELINES)
        vary = [f"governor.kind={governors}"] * (governors is not None) + list(self.vary)
        presets = split(self.presets or "default")
        variants = make_variants(vary, presets, self.config, self.assignments, not self.own_budgets, guarded)
        return variants, own_governors(vary, presets)


@dataclass(frozen=True)
class InWorld:
    board: str | None
    world: str | None
    conditions: str | None
    teacher: str | None
    test_worlds: str | None
    goal: str | None
    teach: int | None


def run(
    sources: tuple[Path, ...],
    chosen: Variants,
    table: TableChoice,
    test: Path | None,
    place: InWorld,
    scenarios: str,
    seed: int | None,
    seeds: int,
    jobs: int | None,
    to: Destination,
) -> Result:
    by_person = bool(teacher_kind(place.teacher or "").controls)  # who always teaches behind the guard
    variants, governors = chosen.load(by_person)
    acted = {text.lower(): Scenario.parse(text) for text in split(scenarios)}
    cases: Mapping[str, sweep.Case]
    if sources:
        _refuse(place, f"which only a simulation takes, and also {sources[0]}. Leave one of them out.")
        lesson, test_rows = load_lesson(sources, table, SettingsChoice(), seed, test)
        title = sources[0].name + f" and {len(sources) - 1} more" * (len(sources) > 1)
        cases = {name: TableCase(lesson, scenario, test_rows) for name, scenario in acted.items()}
    else:
        _refuse(SimpleNamespace(**vars(table), test=test), "which only a table takes. Name the table too.")
        robot, world = RobotChoice(place.board, place.teacher, seed=seed).load(), load_world(place.world or "two-rooms")
        tests = {name: load_world(name) for name in split(place.test_worlds)} if place.test_worlds else {}
        title, cases = cases_in_worlds(
            robot.suited_to(world), acted, world, tests, place.goal, place.teach, load_conditions(place.conditions)
        )
    numbers = sweep.seeds_from(chosen_seed(seed), seeds)
    sweep.check(variants, cases, numbers, governors)

    folder, metric = to.folder("compare", results.FILES), cases[min(cases)].metric
    try:
        rows = sweep.sweep(variants, cases, numbers, folder / JOURNAL, jobs or -1, governors)
    except KeyboardInterrupt:
        warn(f"\nInterrupted. To go on from here, give the same command with --out {folder}.")
        raise
    results.save(folder, title, metric, rows, numbers)
    (folder / JOURNAL).unlink()

    shown = "{:.1f}".format if metric.endswith("(%)") else "{:.3g}".format
    cells = [
        [r.scenario, r.variant, shown(r.mean), f"{shown(r.low)} to {shown(r.high)}", r.slots, r.updates] for r in rows
    ]
    lines = [
        f"{title}: {metric} over {seeds} seeds",
        *aligned([["Scenario", "Variant", "Mean", "95% interval", "Slots", "Updates"], *cells]),
        *_paired(differences(rows, metric), shown),
        f"Wrote {', '.join(results.FILES)} in {folder}.",
    ]
    return Result({"out": folder} | results.summarise(title, metric, rows), lines)


def _paired(found: list[Difference], shown: Callable[[float], str]) -> list[str]:
    if not found:
        return []
    cells = [[d.scenario, d.variant, shown(d.mean), d.better, d.same, d.worse, d.verdict] for d in found]
    return [
        f"Seed by seed, against {found[0].against} (a difference holds if a sign test gives p < 0.05):",
        # Indented, so that a script which picks the rows above by their scenario does not take these too.
        *(
            f"  {line}"
            for line in aligned([["Scenario", "Variant", "Difference", "Better", "Same", "Worse", "Verdict"], *cells])
        ),
    ]


def _refuse(options: object, reason: str) -> None:
    if given := [f"--{name.replace('_', '-')}" for name, value in vars(options).items() if value]:
        raise UsageError(f"Got {', '.join(given)}, {reason}")
