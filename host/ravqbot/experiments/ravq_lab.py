"""The RAVQ lab: categories of four sonar minima, while following a wall and while wandering."""

import itertools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ravqbot.compare.sweep import seeds_from
from ravqbot.compare.variants import UNGUARDED
from ravqbot.experiments.places import agreement, draw_categories, places, record
from ravqbot.hardware import load_profile
from ravqbot.learner import ObserverSettings, load_settings
from ravqbot.offline.categorize import Categories, categorize
from ravqbot.robot import Robot
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.worlds import World, load_world

SIDES = {"left": 90, "front": 0, "right": -90, "back": 180}  # each has the two sonars that face it best
CLASSIC = load_settings(assignments=["inputs.clean=false"], base=UNGUARDED)
STEPS = 3000
REACHES_M = (1.0, 1.25, 1.5, 2.0, 5.0)
WINDOWS = (5, 10)
EPSILONS = (0.1, 0.2)
DELTAS = (0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6)
MASKS = ((1, 1, 1, 1), (1, 1, 1, 0), (1, 1, 4, 0))
DEFAULT_SEEDS, FULL_SEEDS = 10, 100


@dataclass(frozen=True)
class Run:
    minima_m: np.ndarray  # a column for each of SIDES
    points: np.ndarray


@dataclass(frozen=True)
class Choice:
    reach_m: float  # farther readings count as this, as they would with infrared sensors
    window: int
    epsilon: float
    delta: float
    mask: tuple[int, ...] = MASKS[0]

    def categorize(self, run: Run) -> Categories:
        settings = ObserverSettings(
            window=self.window, epsilon=self.epsilon, delta=self.delta, mask=list(self.mask), max_models=20
        )
        return categorize(np.minimum(run.minima_m / self.reach_m, 1), settings)

    def __str__(self) -> str:
        ravq = f"window {self.window}, epsilon {self.epsilon:g}, delta {self.delta:g}"
        return f"reach {self.reach_m:g} m, {ravq}, mask {','.join(map(str, self.mask))}"


FIRST_TRY = Choice(5.0, 5, 0.1, 0.3)


def run(out: Path, full: bool, seed: int) -> dict[str, Any]:
    world, robot = load_world("two-rooms"), Robot(load_profile("pioneer"), CLASSIC, seed=seed)
    following, wandering = observe(robot, world), observe(replace(robot, teacher="wander"), world)
    best = search(following)
    figure = Figure(figsize=(11, 7.6), layout="constrained")
    found: dict[str, Any] = {}
    panels = itertools.product((FIRST_TRY, best), {"wall following": following, "wandering": wandering}.items())
    for axes, (choice, (behaviour, observed)) in zip(figure.subplots(2, 2).ravel(), panels, strict=True):
        found[f"{behaviour}, {choice}"] = _show(axes, world, behaviour, observed, choice)
    figure.savefig(out / "ravq-lab.png", dpi=85)

    others = [
        observe(replace(robot, seed=s), world) for s in seeds_from(seed + 1, FULL_SEEDS if full else DEFAULT_SEEDS)
    ]
    repeats = [(best.categorize(other), other.points) for other in others]
    return found | {
        "best": vars(best),
        "on_other_seeds": {
            "seeds": len(others),
            "with_three_categories": sum(len(categories.models) == 3 for categories, _ in repeats),
            "agreement": float(np.mean([agreement(*repeat) for repeat in repeats])),
        },
    }


def observe(robot: Robot, world: World) -> Run:
    simulation = SimulatedRobot(robot, world)
    headings_deg = np.array([sonar.heading_deg for sonar in robot.profile.ranges])
    groups = [np.argsort(-np.cos(np.radians(headings_deg - side_deg)))[:2] for side_deg in SIDES.values()]
    readings_mm, points = record(simulation, STEPS, simulation.learner.raw)
    return Run(np.column_stack([readings_mm[:, group].min(axis=1) for group in groups]) / 1000, points)


def search(following: Run) -> Choice:
    """Of the settings that come nearest to three categories, those that best match wall, corner and corridor."""

    def merit(choice: Choice) -> tuple[int, float]:
        categories = choice.categorize(following)
        return -abs(len(categories.models) - 3), agreement(categories, following.points)

    return max(itertools.starmap(Choice, itertools.product(REACHES_M, WINDOWS, EPSILONS, DELTAS, MASKS)), key=merit)


def _show(axes: Axes, world: World, behaviour: str, observed: Run, choice: Choice) -> list[dict[str, Any]]:
    categories = choice.categorize(observed)
    names = categories.commonest(places(observed.points))
    if behaviour == "wandering":
        names = [name.replace("wall", "elsewhere") if name else name for name in names]
    draw_categories(axes, world, observed.points, categories.winners, [f"{i} {name}" for i, name in enumerate(names)])
    axes.set_title(f"{behaviour.capitalize()}: {len(names)} categories\n{choice}", size=10)
    return [
        {"category": index, "mostly": names[index]}
        | {f"{side}_m": round(choice.reach_m * float(value), 2) for side, value in zip(SIDES, model, strict=True)}
        | {"steps": int(categories.counts[index]), "incompatibility": round(categories.incompatibility[index], 2)}
        for index, model in enumerate(categories.models)
    ]
