"""The default governor against a reservoir, a FIFO and no governor, when a lesson goes wrong."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from ravqbot.compare import results
from ravqbot.compare.in_world import LAPS, WorldCase
from ravqbot.compare.on_table import TableCase
from ravqbot.compare.scenarios import FLOOD_STEPS, Scenario
from ravqbot.compare.sweep import Case, Row, seeds_from, sweep
from ravqbot.compare.variants import BASELINES, UNGUARDED, make_variants
from ravqbot.data.tables import read_table
from ravqbot.hardware import load_profile
from ravqbot.learner import Settings
from ravqbot.learner.own_governor import GovernorFile
from ravqbot.offline.lessons import lesson_from_tables
from ravqbot.robot import Robot
from ravqbot.sim.plots import DRIVE_COLOUR, TEACH_COLOUR, WALL_COLOUR, draw_world
from ravqbot.worlds import load_world

PICTURES = ("forgetting.png", "forgetting-scores.png")
AVOIDER_SPEEDS_M_S = {"pioneer": 0.18, "pico-5": 0.3}
AVOIDER_TURN_RAD_S = 1.13
UCI_MAX_RANGE_M = 5
ENDINGS = {
    "success": f"drives {LAPS} laps",
    "collision": "hits a wall",
    "frozen": "goes nowhere",
    "slow": "loses its way",
}


class Size(NamedTuple):
    seeds: int
    flood_steps: int = FLOOD_STEPS


DEFAULT, FULL = Size(4), Size(50)


def run(out: Path, full: bool, seed: int, table: Path | None = None) -> dict[str, Any]:
    size = FULL if full else DEFAULT
    seeds, variants = seeds_from(seed, size.seeds), make_variants([f"governor.kind={','.join(BASELINES)}"])
    studies = {board: world_cases(board, size.flood_steps) for board in AVOIDER_SPEEDS_M_S}
    if table:
        studies[table.name] = table_cases(table, size.flood_steps)
    rows = {name: sweep(variants, cases, seeds) for name, cases in studies.items()}
    metrics = {name: cases["plain"].metric for name, cases in studies.items()}
    _draw_scores(out / PICTURES[1], rows, metrics)
    found: dict[str, Any] = {"after_the_pause": draw_pause(out / PICTURES[0], variants, seed, size.flood_steps)}
    for name in rows:
        found[f"{name}, {metrics[name]}"] = [row.model_dump() for row in rows[name]]
    return found if table else found | {"real_sonar": "left out; give --table sensor_readings_24.data"}


def world_cases(board: str, flood_steps: int = FLOOD_STEPS) -> dict[str, Case]:
    profile, world = load_profile(board), load_world("two-rooms")
    speeds = {"top_speed_m_s": AVOIDER_SPEEDS_M_S[board], "top_turn_rad_s": AVOIDER_TURN_RAD_S}
    avoider = Robot(profile.model_copy(update={"body": profile.body.model_copy(update=speeds)}), UNGUARDED, "avoid")
    cases: dict[str, Case] = {
        kind: WorldCase(Robot(profile, UNGUARDED, "wall-follow"), world, Scenario(kind, flood_steps))
        for kind in ("plain", "noisy", "parked", "one-wall", "changed")
    }
    return cases | {
        "avoider": WorldCase(avoider, world, goal="roam"),
        "avoider, no previous command": _WithoutPreviousCommand(avoider, world, goal="roam"),
    }


class _WithoutPreviousCommand(WorldCase):
    def score(self, settings: Settings, seed: int, governor: GovernorFile | None = None) -> float:
        inputs = settings.inputs.model_copy(update={"previous_command": "none"})
        return super().score(settings.model_copy(update={"inputs": inputs}), seed, governor)


def table_cases(path: Path, flood_steps: int = FLOOD_STEPS) -> dict[str, Case]:
    lesson = lesson_from_tables([read_table(path, max_range=UCI_MAX_RANGE_M)], UNGUARDED, 1)
    names = ("plain", f"one-wall:{flood_steps // 10}", f"one-wall:{flood_steps}", "noisy", "bursts", "changed")
    return {name: TableCase(lesson, Scenario.parse(name)) for name in names}


def draw_pause(path: Path, variants: Mapping[str, Settings], seed: int, flood_steps: int) -> dict[str, str]:
    """The same robot, lesson and seed, with and without the governor. Returns how each drive ended."""
    world = load_world("two-rooms")
    robot = Robot(load_profile("pico-5"), UNGUARDED)
    case = WorldCase(robot, world, Scenario("parked", flood_steps))
    figure = Figure(figsize=(10, 4), layout="constrained")
    minutes = flood_steps * robot.period_s / 60
    figure.suptitle(f"Taught one lap, then held still for {minutes:.0f} minutes while it went on learning", size=14)
    panels = (("none", "Without the governor", DRIVE_COLOUR), ("balanced", "With the governor", TEACH_COLOUR))
    endings = {}
    for axes, (variant, caption, colour) in zip(figure.subplots(1, 2), panels, strict=True):
        drive = case.attempt(variants[variant], seed)
        endings[variant] = drive.ending
        draw_world(axes, world)
        axes.plot(*drive.path.T, color=colour, linewidth=2)
        axes.plot(*world.start[:2], "o", color=WALL_COLOUR)
        axes.annotate("start", world.start[:2], (10, -14), textcoords="offset points")
        if drive.ending != "success":
            axes.plot(*drive.path[-1], "X", color=colour, markersize=13)
        axes.set_title(f"{caption}, it {ENDINGS[drive.ending]}", color=colour, size=13, weight="bold")
        axes.set_axis_off()
    figure.savefig(path, dpi=100)
    return endings


def _draw_scores(path: Path, rows: Mapping[str, list[Row]], metrics: Mapping[str, str]) -> None:
    figure = Figure(figsize=(4.8 * len(rows), 5.5), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(rows), squeeze=False)[0], rows, strict=True):
        results.draw_bars(axes, rows[name], metrics[name])
        axes.set_title(name, parse_math=False)
    results.add_legend(figure, axes)
    figure.savefig(path, dpi=80)
