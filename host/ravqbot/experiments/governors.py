"""The Pyro wiki's claims: a governor beats none, and histories beat the change buffer at the lip."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ravqbot.compare import results
from ravqbot.compare.in_world import SUCCESS, Drive, WorldCase
from ravqbot.compare.sweep import Case, Row, seeds_from, sweep
from ravqbot.compare.variants import UNGUARDED, make_variants
from ravqbot.hardware import load_profile
from ravqbot.learner import Settings
from ravqbot.learner.own_governor import GovernorFile
from ravqbot.robot import Robot
from ravqbot.sim.plots import WALL_COLOUR, draw_world
from ravqbot.worlds import load_world

PRESETS = ("wiki-ungoverned", "wiki-changes", "wiki-histories", "wiki-models", "default")
BEFORE_LIP, BEYOND_LIP = (4.4, 2.6), (5.9, 2.0)  # beside the dividing wall, in the large room and in the small
NEAR_M = 0.6
LIP_STEPS = 500  # about twice what the teacher takes
CLAIMS = (
    ("laps", "wiki-changes", "wiki-ungoverned"),
    ("laps", "wiki-histories", "wiki-ungoverned"),
    ("lip", "wiki-histories", "wiki-changes"),
)


class Size(NamedTuple):
    seeds: int
    teach_steps: int = 10_000


DEFAULT, FULL = Size(15), Size(100)


class _Lip(WorldCase):
    """Succeeds on rounding the lip, from a start just before it."""

    def score(self, settings: Settings, seed: int, governor: GovernorFile | None = None) -> float:
        return 100.0 * _rounds_lip(self.attempt(settings, seed, governor))


def _rounds_lip(drive: Drive) -> bool:
    return bool(np.linalg.norm(drive.path[:LIP_STEPS] - BEYOND_LIP, axis=1).min() < NEAR_M)


def run(out: Path, full: bool, seed: int) -> dict[str, Any]:
    size = FULL if full else DEFAULT
    robot, world = Robot(load_profile("pioneer"), UNGUARDED), load_world("two-rooms")
    at_lip = world.model_copy(update={"start": (*BEFORE_LIP, -90)})
    laps = WorldCase(robot, world, teach_steps=size.teach_steps)
    cases: dict[str, Case] = {
        "laps": laps,
        "lip": _Lip(robot, world, goal="roam", test_world=at_lip, teach_steps=size.teach_steps),
    }
    variants = make_variants([], PRESETS, equal=False)
    rows = sweep(variants, cases, seeds_from(seed, size.seeds))

    figure = Figure(figsize=(11, 6), layout="constrained")
    bars, *maps = figure.subplots(2, 3).ravel()
    results.draw_bars(bars, rows, SUCCESS)
    results.add_legend(figure, bars)
    for axes, (name, settings), colour in zip(maps, variants.items(), results.COLOURS, strict=False):
        drive = laps.attempt(settings, seed)
        draw_world(axes, world)
        axes.plot(*drive.path.T, color=colour)
        axes.plot(*drive.path[-1], "X", color=WALL_COLOUR)
        axes.set_title(f"{name}, seed {seed}: {drive.ending}", size=10)
        axes.set_axis_off()
    figure.savefig(out / "governors.png", dpi=90)

    by_name = {(row.scenario, row.variant): row for row in rows}
    claims = {
        f"{better} beats {worse} ({scenario})": verdict(by_name[scenario, better], by_name[scenario, worse])
        for scenario, better, worse in CLAIMS
    }
    return {SUCCESS: [row.model_dump() for row in rows], "claims": claims}


def verdict(better: Row, worse: Row) -> str:
    """By the 95% interval of the difference, put together from the two intervals as Newcombe does."""
    difference = better.mean - worse.mean
    if difference > np.hypot(better.mean - better.low, worse.high - worse.mean):
        return "holds"
    return "reversed" if -difference > np.hypot(better.high - better.mean, worse.mean - worse.low) else "not shown"
