"""Commands that run many trials: compare and experiment."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ravqbot import experiments
from ravqbot.cli import options
from ravqbot.errors import UsageError

if TYPE_CHECKING:
    from ravqbot.experiments.scenarios import Scenario
    from ravqbot.experiments.sweep import Case

JOURNAL = "unfinished.jsonl"
WORLD_OPTIONS = ("board", "world", "teacher", "test_worlds", "goal", "teach")
TABLE_OPTIONS = ("max_range", "targets", "columns", "label")


@click.command()
@click.argument("sources", nargs=-1, type=options.EXISTING)
@click.option("--governors", metavar="LIST", help="By default balanced,reservoir,fifo,none, if nothing else varies.")
@click.option("--presets", "--preset", metavar="LIST", help="Named sets of settings; `default` is one.")
@click.option("--vary", multiple=True, metavar="SECTION.KEY=LIST", help="Values of any setting; repeat for a grid.")
@click.option("--own-budgets", is_flag=True, help="Let each preset keep its own slots and updates.")
@click.option(
    "--scenarios",
    "--scenario",
    default="plain",
    metavar="LIST",
    help="plain (default), parked[:STEPS], one-wall[:STEPS], noisy, bursts, changed.",
)
@click.option("--seeds", type=click.IntRange(2, 10_000), default=10, show_default=True, help="Counted from --seed.")
@options.together(options.seed, options.board, options.teacher, options.world)
@click.option("--test-worlds", metavar="LIST", help="Score in these worlds, not the one taught in.")
@click.option("--goal", type=click.Choice(["laps", "roam"]), help="By default laps for a wall follower, else roam.")
@click.option("--teach", type=click.IntRange(100, 1_000_000), help="Steps to teach; by default a lap, or 3000 to roam.")
@options.table
@click.option("--targets", type=int, default=0, help="How many last columns are targets, where there is no label.")
@click.option("--config", type=options.EXISTING_FILE, help="TOML file of settings for every variant.")
@click.option("--set", "assignments", multiple=True, metavar="SECTION.KEY=VALUE", help="A setting for every variant.")
@click.option("--jobs", type=click.IntRange(1, 256), help="Processes; by default, one for each core.")
@options.together(options.out, options.force, options.as_json)
def compare(sources: tuple[Path, ...], out: Path | None, force: bool, as_json: bool, **choices: Any) -> None:
    """Compare governors, presets or settings over many seeds, in a world or on a table or logs.

    A LIST has commas between its items. The guard is off unless a setting turns it on. An interrupted
    comparison goes on where it stopped when it is given the same --out.

    \b
    Example:
      ravqbot compare --scenarios plain,parked:5000 --out study1
      ravqbot compare train.csv --max-range 5 --vary network.hidden=8,16,32
    """
    from ravqbot.experiments import results, sweep
    from ravqbot.experiments.scenarios import Scenario
    from ravqbot.experiments.variants import BASELINES, is_set, make_variants, split
    from ravqbot.output import output_folder

    governors = choices["governors"]
    chosen = choices["presets"] or choices["vary"] or is_set("governor.kind", choices["assignments"])
    if governors is None and not chosen:
        governors = ",".join(BASELINES)
    variants = make_variants(
        [f"governor.kind={governors}"] * (governors is not None) + list(choices["vary"]),
        split(choices["presets"] or "default"),
        choices["config"],
        choices["assignments"],
        equal=not choices["own_budgets"],
    )
    scenarios = {text.lower(): Scenario.parse(text) for text in split(choices["scenarios"])}
    title, cases = _table_cases(sources, scenarios, choices) if sources else _world_cases(scenarios, choices)
    seeds = sweep.seeds_from(options.chosen_seed(choices["seed"]), choices["seeds"])
    sweep.check(variants, cases, seeds)

    folder = output_folder(out, "compare", results.FILES, force)
    try:
        rows = sweep.sweep(variants, cases, seeds, folder / JOURNAL, choices["jobs"] or -1)
    except KeyboardInterrupt:
        options.warn(f"\nInterrupted. To go on from here, give the same command with --out {folder}.")
        raise
    metric = next(iter(cases.values())).metric
    results.save(folder, title, metric, rows, seeds)
    (folder / JOURNAL).unlink()

    number = "{:.1f}".format if metric.endswith("(%)") else "{:.3g}".format
    table = [
        [
            row.scenario,
            row.variant,
            number(row.mean),
            f"{number(row.low)} to {number(row.high)}",
            row.slots,
            row.updates,
        ]
        for row in rows
    ]
    options.show(
        as_json,
        {"out": folder} | results.summarise(title, metric, rows),
        f"{title}: {metric} over {len(seeds)} seeds",
        *options.aligned([["Scenario", "Variant", "Mean", "95% interval", "Slots", "Updates"], *table]),
        f"Wrote {', '.join(results.FILES)} in {folder}.",
    )


def _refuse(choices: dict[str, Any], names: tuple[str, ...], reason: str) -> None:
    if given := [f"--{name.replace('_', '-')}" for name in names if choices[name]]:
        raise UsageError(f"Got {', '.join(given)}, {reason}")


def _table_cases(
    sources: tuple[Path, ...], scenarios: dict[str, "Scenario"], choices: dict[str, Any]
) -> tuple[str, dict[str, "Case"]]:
    from ravqbot.cli.offline import read_lesson
    from ravqbot.experiments.on_table import TableCase

    _refuse(choices, WORLD_OPTIONS, f"which only a simulation takes, and also {sources[0]}. Leave one of them out.")
    lesson = read_lesson(sources, choices | {"preset": None, "config": None, "assignments": ()})
    title = sources[0].name + f" and {len(sources) - 1} more" * (len(sources) > 1)
    return title, {name: TableCase(lesson, scenario) for name, scenario in scenarios.items()}


def _world_cases(scenarios: dict[str, "Scenario"], choices: dict[str, Any]) -> tuple[str, dict[str, "Case"]]:
    from ravqbot.experiments.in_world import WorldCase
    from ravqbot.experiments.variants import split
    from ravqbot.worlds import load_world

    _refuse(choices, TABLE_OPTIONS, "which only a table takes. Name the table too.")
    robot = options.make_robot(choices | {"preset": None, "config": None, "assignments": ()})
    robot.pilot_config()  # refuses an unknown teacher
    world, teacher = load_world(choices["world"] or "two-rooms"), robot.info.teacher
    tests = (
        {f" in {name}": load_world(name) for name in split(choices["test_worlds"])} if choices["test_worlds"] else {}
    )
    can_lap = teacher.lower().startswith("wall-follow") and all(w.checkpoints for w in (world, *tests.values()))
    goal = choices["goal"] or ("laps" if can_lap else "roam")
    return f"{robot.profile.name} taught by {teacher} in {world.name}, goal {goal}", {
        name + place: WorldCase(robot, world, scenario, goal, test_world, choices["teach"])
        for name, scenario in scenarios.items()
        for place, test_world in (tests or {"": world}).items()
    }


@click.command()
@click.argument("name", required=False)
@click.option("--full", is_flag=True, help="Use all the seeds and steps, which takes much longer.")
@click.option("--table", type=options.EXISTING_FILE, help="For `forgetting`: UCI's sensor_readings_24.data.")
@options.together(options.seed, options.out, options.force, options.as_json)
def experiment(
    name: str | None, full: bool, table: Path | None, seed: int | None, out: Path | None, force: bool, as_json: bool
) -> None:
    """Run a classic experiment and draw its figure; with no NAME, list them.

    \b
    Example:
      ravqbot experiment ravq-lab --out lab1
    """
    from ravqbot.output import output_folder, write_whole

    if name is None:
        listed = {name: experiments.describe(name) for name in experiments.NAMES}
        options.show(as_json, {"experiments": listed}, *options.aligned([list(item) for item in listed.items()]))
        return
    name = name.lower()
    module = experiments.load_experiment(name)
    if table and name != "forgetting":
        raise UsageError(f"Got --table, which is for forgetting, and {name} reads none. Leave it out.")
    pictures = getattr(module, "PICTURES", [f"{name}.png"])
    folder = output_folder(out, name, [*pictures, f"{name}.json"], force)
    found = module.run(folder, full, options.chosen_seed(seed), **({"table": table} if table else {}))
    text = json.dumps(found, default=options.plain, indent=1)
    write_whole(folder / f"{name}.json", text.encode())
    options.show(
        as_json,
        {"experiment": name, "out": folder} | found,
        *_outline(json.loads(text)),
        f"Wrote {', '.join(pictures)} and {name}.json in {folder}.",
    )


def _outline(results: dict[str, Any]) -> Iterator[str]:
    """Nested results as indented lines, with a list of records as a table."""
    for key, value in results.items():
        if isinstance(value, dict):
            lines = list(_outline(value))
        elif (
            value and isinstance(value, list) and all(isinstance(r, dict) and list(r) == list(value[0]) for r in value)
        ):
            lines = options.aligned([list(value[0]), *([*map(_brief, record.values())] for record in value)])
        else:
            yield f"{key}: {_brief(value)}"
            continue
        yield f"{key}:"
        yield from (f"  {line}" for line in lines)


def _brief(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value))}]"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


COMMANDS = [compare, experiment]
