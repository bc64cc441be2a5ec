"""A body with many joints finds which motor moves which sensor, then learns to reach goals."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ravqbot.discovery.body import JointedBody
from ravqbot.discovery.models import WARM_UP_TICKS, Skill, motors_moving, practise
from ravqbot.discovery.search import Find, Method, search

SKILLS = 3
BOUTS = 900
GOALS = (0.5, -0.5, 0.2, -0.2)  # in half-ranges from the middle of the sensor's range
REACH_TICKS = 8
TILT_TICKS, TEST_TICKS = 4000, 300
TILT_GOALS = {"near": (-0.6, -0.3, 0.3, 0.6), "far": (-1.3, -1.1, 1.1, 1.3)}  # one joint tilts the body by 1 at most


def run(out: Path, full: bool, seed: int) -> dict[str, Any]:
    body = JointedBody(26 if full else 8, seed)
    method = Method(generations=300 if full else 60, archive_every=5)
    figure = Figure(figsize=(11, 11.5), layout="constrained")
    (ours_axes, post_axes), (practice_axes, reach_axes), tilt_axes = figure.subplots(3, 2)

    archive = search(body, method, seed)
    post_archive = search(body, method.as_in_the_post(), seed)
    results: dict[str, Any] = {
        "motors": len(body.motor_names),
        "sensors": len(body.sensor_names),
        "couplings": len(body.couplings),
        "corrected": _show_archive(ours_axes, "Corrected estimator", body, archive),
        "post": _show_archive(post_axes, "The post's estimator", body, post_archive),
    }

    # The last sensor is a decoy: practice ought to shun it, though it is the hardest to predict.
    pairs = [(find.genome.motor, find.genome.sensor) for find in archive[:SKILLS]]
    rng = np.random.default_rng(seed)
    skills = [Skill(body, *pair, rng) for pair in [*pairs, (0, len(body.sensor_names) - 1)]]
    results["practice_share"] = _show_practice(practice_axes, skills, practise(skills, BOUTS, rng))
    results["reach_error"] = _show_reaching(reach_axes, skills[:-1])
    results["tilt"] = tilt_errors(body, rng)
    _show_tilt(tilt_axes, results["tilt"])

    figure.savefig(out / "curiosity.png", dpi=110)
    return results


def _show_archive(axes: Axes, title: str, body: JointedBody, archive: list[Find]) -> dict[str, Any]:
    found = {(find.genome.motor, find.genome.sensor) for find in archive}
    real, false = found & body.couplings, found - body.couplings
    for pairs, label, marker, colour, size in (
        (body.couplings, "coupled", "s", "0.85", 70),
        (real, "found", "o", "tab:blue", 25),
        (false, "false find", "x", "tab:red", 30),
    ):
        motors, sensors = np.reshape(sorted(pairs), (-1, 2)).T
        axes.scatter(sensors, motors, marker=marker, color=colour, s=size, label=label)
    axes.set(title=f"{title}: {len(real)} real, {len(false)} false", xlabel="sensor", ylabel="motor")
    axes.set_xlim(-1, len(body.sensor_names))
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=3, frameon=False)
    return {"real": len(real), "false": len(false), "bits": [round(find.bits, 2) for find in archive]}


def _show_practice(axes: Axes, skills: list[Skill], chosen: list[int]) -> dict[str, float]:
    shares = {}
    for index, skill in enumerate(skills):
        picked = np.equal(chosen, index)
        axes.plot(picked.cumsum(), label=_name(skill) + (" (decoy)" if skill is skills[-1] else ""))
        shares[_name(skill)] = round(float(picked.mean()), 3)
    axes.set(title="Practice follows learning progress", xlabel="bout", ylabel="bouts received")
    axes.legend()
    return shares


def _show_reaching(axes: Axes, skills: list[Skill]) -> dict[str, float]:
    """Each skill's mean final miss, as a share of its sensor's range."""
    errors = {}
    for skill in skills:
        paths = np.array([skill.reach(skill.middle + goal * skill.half_range, REACH_TICKS) for goal in GOALS])
        paths = (paths - skill.middle) / skill.half_range
        axes.plot(paths.ravel(), label=_name(skill))
        errors[_name(skill)] = round(float(np.abs(paths[:, -1] - GOALS).mean() / 2), 3)
    axes.plot(np.repeat(GOALS, REACH_TICKS + 1), "k--", drawstyle="steps-mid", label="goal")
    axes.set(title="Reaching through the inverse models", xlabel="tick", ylabel="reading, scaled to ±1")
    axes.set_ylim(-1.1, 1.1)
    axes.legend(ncols=2)
    return errors


def tilt_errors(body: JointedBody, rng: np.random.Generator) -> dict[str, dict[str, float]]:
    """The mean errors of a model of each motor that moves the tilt sensor, and of one of all, equally practised."""
    tilt = body.sensor_names.index("tilt")
    motors, errors = motors_moving(body, tilt, rng), {}
    for group in [*([motor] for motor in motors), motors]:
        skill = Skill(body, group, tilt, rng)
        skill.practise(TILT_TICKS - WARM_UP_TICKS * len(group), rng)
        own = {
            "predict, one moves": _prediction_error(skill, group[:1], rng),
            "predict, all move": _prediction_error(skill, motors, rng),
        }
        for name, goals in TILT_GOALS.items():
            own[f"reach, {name}"] = np.mean([abs(skill.reach(goal, REACH_TICKS)[-1] - goal) for goal in goals])
        errors[_name(skill)] = {task: round(float(error), 3) for task, error in own.items()}
    return errors


def _prediction_error(skill: Skill, moving: list[int], rng: np.random.Generator) -> float:
    commands = np.zeros((TEST_TICKS, len(skill.body.motor_names)))
    commands[:, moving] = rng.uniform(-1, 1, (TEST_TICKS, len(moving)))
    readings = np.array([skill.body.move(command)[skill.sensor] for command in commands])
    guesses = [
        skill.predict(before, *command)
        for before, command in zip(readings[:-1], commands[1:, skill.motors], strict=True)
    ]
    return float(np.abs(readings[1:] - guesses).mean())


def _show_tilt(panels: Sequence[Axes], errors: dict[str, dict[str, float]]) -> None:
    for axes, verb in zip(panels, ("predict", "reach"), strict=True):
        for index, (name, own) in enumerate(errors.items()):
            tasks = {task.partition(", ")[2]: error for task, error in own.items() if task.startswith(verb)}
            places = np.arange(len(tasks)) + (index - (len(errors) - 1) / 2) / (len(errors) + 1)
            axes.bar(places, list(tasks.values()), 1 / (len(errors) + 1), label=name)
        axes.set_xticks(range(len(tasks)), list(tasks))
        axes.set(title=f"{verb.capitalize()}ing the tilt, with one joint or both", ylabel="mean error")
        axes.legend(loc="upper left")


def _name(skill: Skill) -> str:
    motors = " + ".join(skill.body.motor_names[motor] for motor in skill.motors)
    return f"{motors} > {skill.body.sensor_names[skill.sensor]}"
