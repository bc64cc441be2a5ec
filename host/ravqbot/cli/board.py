"""Commands that work on a board: flash, run, pull and bench."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ravqbot.cli import options
from ravqbot.errors import UsageError

if TYPE_CHECKING:
    from ravqbot.board.console import Status
    from ravqbot.board.flash import Flashed

DISK_FULL = "The board's flash is full, so it has stopped logging. Make room with `ravqbot pull --delete`."


@click.command()
@options.together(options.port, options.robot, options.world)
@click.option("--micropython", type=options.EXISTING_FILE, help="First install MicroPython from this UF2 or .bin.")
@click.option("--yes", is_flag=True, help="Replace the board's own main.py or boot.py without asking.")
@options.as_json
def flash(micropython: Path | None, yes: bool, as_json: bool, **choices: Any) -> None:
    """Put the firmware, a profile and settings on a board, and self-test it.

    Logs and models on the board are kept. Without --board, it keeps its profile and teacher.

    \b
    Example:
      ravqbot flash --port emu:pico.img --board pico-5
    """
    from ravqbot.board import flash as flashing
    from ravqbot.board.bundle import check_fits
    from ravqbot.board.link import is_virtual
    from ravqbot.board.repl import paused
    from ravqbot.cli.connect import connect
    from ravqbot.plan import make_plan

    def may_replace(name: str) -> bool:
        question = f"The board has a {name} of its own. Replace it, keeping a copy on the board?"
        return yes or (sys.stdin.isatty() and click.confirm(question, err=True))

    robot = options.make_robot(choices)
    if choices["board"] or is_virtual(choices["port"]):  # find mistakes before disturbing the board
        check_fits(make_plan(robot.info.settings, robot.info.shape), robot.board_config()["hardware"]["chip"])
    if micropython and is_virtual(choices["port"]):
        raise UsageError("A virtual robot has MicroPython already. To give it another, use --image.")
    if micropython:
        from ravqbot.board.install import install_micropython
        from ravqbot.board.ports import wait_for_port

        install_micropython(micropython, choices["port"])
        choices["port"] = wait_for_port(choices["port"], 30)
    with connect(choices) as link, paused(link) as repl:
        if not choices["board"]:
            robot = flashing.as_installed(repl, robot, link.virtual.robot.profile if link.virtual else None)
        show_flashed(flashing.flash(repl, robot, may_replace), as_json)


def show_flashed(flashed: "Flashed", as_json: bool) -> None:
    target, status = flashed.target, flashed.status
    options.show(
        as_json,
        vars(flashed),
        f"{target}: {flashed.copied} files copied, {flashed.unchanged} unchanged. Self-test passed.",
        f"Teacher: {flashed.teacher}. Steps taught: {status.taught_steps}. Free flash: {status.free_kib} KiB.",
        *flashed.notes,
        *([f"Note: {status.message}."] if status.message else []),
    )


@click.command()
@options.together(options.port, options.robot, options.world)
@click.option("--teach", type=options.STEPS, default=0, help="Steps with the teacher driving.")
@click.option("--drive", type=options.STEPS, default=0, help="Steps with the network driving, after that.")
@click.option("--stop", is_flag=True, help="Stop the robot instead.")
@click.option("--detach", is_flag=True, help="Return at once, so that the cable can be unplugged.")
@options.together(options.plot, options.force, options.as_json)
def run(
    teach: int, drive: int, stop: bool, detach: bool, plot: Path | None, force: bool, as_json: bool, **choices: Any
) -> None:
    """Start teaching or driving on a board. Ctrl-C stops the robot.

    \b
    Example:
      ravqbot run --port emu:pico.img --teach 300 --drive 100
    """
    from ravqbot.board import running
    from ravqbot.board.console import Console
    from ravqbot.board.link import is_virtual
    from ravqbot.cli.connect import connect
    from ravqbot.emulator.tracker import Tracker
    from ravqbot.output import refuse_to_replace
    from ravqbot.progress import progress
    from ravqbot_shared.records import TEACH

    if stop == bool(teach or drive):
        raise UsageError("Give --teach N, --drive N or both; or else --stop.")
    if detach if is_virtual(choices["port"]) else plot:
        raise UsageError("--plot needs --port emu, and --detach a robot that outlives the command. Leave it out.")
    if plot:
        refuse_to_replace(plot, force)
    with connect(choices, flashed=True) as link, progress("Running", teach + drive) as advance:
        console = Console(link)
        console.attach()
        tracker = Tracker(link.virtual.robot) if link.virtual else None
        shown_steps = 0

        def on_status(status: "Status") -> float | None:
            nonlocal shown_steps
            advance(status.steps - shown_steps)
            shown_steps = status.steps
            if tracker:
                tracker.note(status.mode == TEACH, status.steps, status.blocked_steps)
            # Look often as the hand-over nears, to tell the teacher's path from the network's.
            return max(0.1, (teach - status.steps) / 25) if status.mode == TEACH else None

        with running.stopping_on_ctrl_c(console):
            status = console.request("stop") if stop else running.start(console, teach, drive)
            if not (stop or detach):
                status = running.follow(console, status, on_status)
    if status.disk_full or status.message:
        options.warn(f"Note: {status.message}." if status.message else DISK_FULL)
    lines = [
        "Started."
        if detach
        else f"Stopped after {status.steps} steps; the model has been taught {status.taught_steps}."
    ]
    result: dict[str, Any] = {"status": status}
    if tracker and not stop:
        result["teach"], result["drive"] = tracker.outcomes(teach)
        lines += [f"Teacher: {result['teach']}", f"Network: {result['drive']}"]
        if plot:
            from ravqbot.plots import save_paths

            save_paths(plot, tracker.world, tracker.paths())
    options.show(as_json, result, *lines)


@click.command()
@options.port
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="logs", show_default=True)
@click.option("--delete", is_flag=True, help="Delete each log from the board once its copy has been checked.")
@options.as_json
def pull(out: Path, delete: bool, as_json: bool, **choices: Any) -> None:
    """Download new logs and the model. This stops the robot.

    Nothing in the folder is overwritten. An earlier model.rvq is kept under a numbered name.

    \b
    Example:
      ravqbot pull --port emu:pico.img --out logs
    """
    from ravqbot.board import pull as pulling
    from ravqbot.board.repl import paused
    from ravqbot.cli.connect import connect

    with connect(choices, existing=True) as link, paused(link) as repl:
        files = pulling.pull(repl, out, delete)
    rows = [
        [f.path, f"{f.size_bytes} bytes", f.state + (", deleted from the board" if f.deleted else "")] for f in files
    ]
    options.show(as_json, {"files": files}, *options.aligned(rows) or ["The board has no logs or model yet."])


@click.command()
@options.together(options.port, options.seed, options.as_json)
def bench(as_json: bool, **choices: Any) -> None:
    """Time every kernel and the whole step on a board.

    It runs in the board's RAM, moves no motor, and checks each result against the reference.

    \b
    Example:
      ravqbot bench --port emu --json
    """
    from ravqbot.board.bench import CASES, run_bench
    from ravqbot.board.repl import paused
    from ravqbot.board.workbench import Workbench
    from ravqbot.cli.connect import connect
    from ravqbot.progress import progress

    with connect(choices) as link, paused(link) as repl, progress("Timing", len(CASES)) as advance:
        workbench = Workbench(repl)
        figures = run_bench(workbench, options.chosen_seed(choices["seed"]), advance)
    rows = [
        [name, value, figures.get(name.removesuffix("_us") + "_worst_us", "")]
        for name, value in figures.items()
        if not name.endswith("_worst_us")
    ]
    heading = f"{workbench.target}{' (emulated)' if link.virtual else ''}"
    result = figures | {"machine": workbench.target.machine, "emulated": bool(link.virtual)}
    options.show(as_json, result, heading, *options.aligned([["Figure", "Mean", "Worst"], *rows]))


COMMANDS = [flash, run, pull, bench]
