"""`ravqbot run`"""

from pathlib import Path

from ravqbot.board import Console, running, skills
from ravqbot.cli.dispatch import Result
from ravqbot.connect import PortChoice, connect
from ravqbot.errors import UsageError
from ravqbot.files import refuse_to_replace
from ravqbot.progress import progress, warn
from ravqbot.robot import RobotChoice

DISK_FULL = "The board's flash is full, so it has stopped logging. Make room with `ravqbot pull --delete`."


def run(
    port: PortChoice,
    robot: RobotChoice,
    skill: str | None,
    teach: int,
    drive: int,
    stop: bool,
    detach: bool,
    plot: Path | None,
    force: bool,
) -> Result:
    if stop == bool(teach or drive):
        raise UsageError("Give --teach N, --drive N or both; or else --stop.")
    if detach if port.is_virtual else plot:
        raise UsageError("--plot needs --port emu, and --detach a robot that outlives the command. Leave it out.")
    refuse_to_replace(plot, force)
    with connect(port, robot, flashed=True) as link, progress("Running", teach + drive) as advance:
        console = Console(link)
        console.attach()
        skills.use(console, None if stop else skill, may_start=bool(teach))
        tracker = None if stop else link.track(teach)
        with running.stopping_on_ctrl_c(console):
            status = console.request("stop") if stop else running.start(console, teach, drive)
            if not (stop or detach):
                status = running.follow(console, status, teach, tracker, advance)
    if status.disk_full or status.message:
        warn(f"Note: {status.message}." if status.message else DISK_FULL)
    line = f"Stopped after {status.steps} steps; the model has been taught {status.taught_steps}."
    if not tracker:
        return Result({"status": status}, ["Started." if detach else line])
    if plot:
        from ravqbot.sim.plots import draw_paths, save_figure  # matplotlib takes half a second

        save_figure(plot, draw_paths(tracker.body.world, tracker.paths()))
    taught, driven = tracker.outcomes()
    lines = [line, f"Teacher: {taught}", f"Network: {driven}"]
    return Result({"status": status, "teach": taught, "drive": driven}, lines)
