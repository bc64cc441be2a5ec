"""`ravqbot sim`"""

from pathlib import Path

from ravqbot.cli.dispatch import Result
from ravqbot.errors import UsageError
from ravqbot.files import Destination, refuse_to_replace, whole_file
from ravqbot.learner import load_model
from ravqbot.progress import progress, warn
from ravqbot.robot import RobotChoice
from ravqbot.sim.conditions import load_conditions
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.worlds import load_world
from ravqbot_shared.records import DRIVE, TEACH


def run(
    choice: RobotChoice,
    world: str | None,
    conditions: str | None,
    teach: int,
    correct: int,
    drive: int,
    model: Path | None,
    governor: Path | None,
    plot: Path | None,
    to: Destination,
) -> Result:
    stored = load_model(model) if model else None
    surroundings = load_world(world or "two-rooms")
    robot, start = choice.load_with(stored, model, surroundings)
    if stored and teach and not choice.teacher and (former := stored.info.teacher) not in ("", robot.info.teacher):
        warn(f"{model} was taught by {former}, and {robot.info.teacher} now teaches it. --teacher chooses another.")
    simulation = SimulatedRobot(robot, surroundings, start, load_conditions(conditions), governor)
    if correct and not simulation.person:
        raise UsageError("--correct needs a modelled person. Add --teacher person-stick or person-keys.")
    if (correct or drive) and teach + simulation.model.taught_steps < (least := simulation.learner.least_steps):
        raise UsageError(f"An untrained network never drives. Raise --teach to {least} or more, or give --model.")
    refuse_to_replace(plot, to.force)
    folder = to.folder("sim", ["run.rvlog", "model.rvq"])
    with whole_file(folder / "run.rvlog") as stream, progress("Simulating", teach + correct + drive) as advance:
        simulation.record(stream)
        simulation.keeps_trail = bool(plot)
        taught = simulation.run(TEACH, teach, advance)
        corrected = simulation.run(DRIVE, correct, advance, correcting=True)
        driven = simulation.run(DRIVE, drive, advance)
    simulation.model.save(folder / "model.rvq")
    if plot:
        from ravqbot.sim.track import Track  # matplotlib takes half a second

        Track.of(simulation).plot(plot)
    lines = [f"Teacher: {taught}", *[f"Corrected: {corrected}"] * bool(correct), f"Network: {driven}"]
    values = {"out": folder, "teach": taught, "correct": corrected, "drive": driven}
    return Result(values, [*lines, f"Wrote {folder}. To see the run: ravqbot report {folder}"])
