"""Commands that need no board: sim, boards and emulate."""

import signal
from pathlib import Path
from typing import Any

import click

from ravqbot.cli import options
from ravqbot.errors import UsageError, unknown


@click.command()
@options.robot
@options.world
@click.option("--teach", type=options.STEPS, default=1500, show_default=True, help="Steps with the teacher driving.")
@click.option("--drive", type=options.STEPS, default=3000, show_default=True, help="Steps with the network driving.")
@click.option(
    "--model", "model_path", type=options.EXISTING, help="Go on from this model, with its learner's settings."
)
@options.together(options.plot, options.out, options.force, options.as_json)
def sim(
    world: str | None,
    teach: int,
    drive: int,
    model_path: Path | None,
    plot: Path | None,
    out: Path | None,
    force: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Teach and then drive in a simulated world, and write a run folder.

    \b
    Example:
      ravqbot sim --board pico-5 --world two-rooms --teach 1500 --drive 5000 --out run1
    """
    from ravqbot.log import load_log
    from ravqbot.model import load_model
    from ravqbot.output import output_folder, refuse_to_replace, whole_file
    from ravqbot.progress import progress
    from ravqbot.sim.simulation import Simulation
    from ravqbot.worlds import load_world
    from ravqbot_shared.learner import MIN_TAUGHT_STEPS
    from ravqbot_shared.records import DRIVE, TEACH

    robot, surroundings = options.make_robot(choices), load_world(world or "two-rooms")
    simulation = Simulation(
        robot, surroundings, robot.adopt(load_model(model_path), model_path) if model_path else None
    )
    if drive and not simulation.learner.trained and teach + simulation.model.taught_steps < MIN_TAUGHT_STEPS:
        raise UsageError(
            f"An untrained network never drives. Raise --teach to {MIN_TAUGHT_STEPS} or more, or give --model."
        )
    if plot:
        refuse_to_replace(plot, force)
    folder = output_folder(out, "sim", ["run.rvlog", "model.rvq"], force)
    with whole_file(folder / "run.rvlog") as stream, progress("Simulating", teach + drive) as advance:
        simulation.record(stream)
        taught, driven = simulation.run(TEACH, teach, advance), simulation.run(DRIVE, drive, advance)
    simulation.model.save(folder / "model.rvq")
    if plot and teach + drive:
        from ravqbot.plots import save_paths

        poses = load_log(folder / "run.rvlog").poses
        assert poses is not None
        save_paths(plot, surroundings, {"teacher": poses[:teach], "network": poses[teach:]})
    options.show(
        as_json,
        {"out": folder, "teach": taught, "drive": driven},
        f"Teacher: {taught}",
        f"Network: {driven}",
        f"Wrote {folder}. To see the run: ravqbot report {folder}",
    )


@click.command()
@click.argument("name", required=False)
@options.as_json
def boards(name: str | None, as_json: bool) -> None:
    """List the robot profiles, or print one to edit.

    \b
    Example:
      ravqbot boards pico-5 > my-robot.toml
    """
    import tomllib

    import ravqbot_boards

    texts = {path.stem: path.read_text("utf-8") for path in sorted(Path(ravqbot_boards.__file__).parent.glob("*.toml"))}
    if name:
        if name.lower() not in texts:
            raise unknown("board", name, texts)
        text = texts[name.lower()]
        options.show(as_json, {"name": name.lower()} | tomllib.loads(text), text.rstrip())
        return
    profiles = [{"name": name} | tomllib.loads(text) for name, text in texts.items()]
    rows = [[p["name"], p.get("chip", "-"), len(p["sonars"]), p["description"]] for p in profiles]
    options.show(as_json, {"boards": profiles}, *options.aligned([["Name", "Chip", "Sonars", "Robot"], *rows]))


@click.command()
@options.together(options.robot, options.world, options.image, options.faults)
@click.option("--listen", type=click.IntRange(0, 65535), default=0, help="TCP port; by default, any free one.")
@click.option("--flash-file", type=options.NEW_FILE, help="Keep the robot's flash in this file.")
@click.option("--bare", is_flag=True, help="Start with MicroPython alone, and no firmware.")
@options.as_json
def emulate(listen: int, flash_file: Path | None, bare: bool, as_json: bool, **choices: Any) -> None:
    """Serve a virtual robot on a local port until stopped.

    It prints the URL to give to --port, or to `mpremote connect`.

    \b
    Example:
      ravqbot emulate --listen 7777 --world cave
    """
    from ravqbot.cli.connect import connect

    def announce(url: str) -> None:
        options.show(as_json, {"port": url}, url)
        options.warn("The virtual robot is running. Ctrl-C switches it off.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the flash is saved either way
    with connect(choices | {"port": f"emu:{flash_file or ''}"}, flashed=not bare) as link:
        from ravqbot.emulator.server import serve

        assert link.virtual
        link.wait(1)  # until it has started, which takes the emulator several seconds
        try:
            serve(link.virtual, listen, announce)
        except KeyboardInterrupt:
            options.warn("Switched off.")


COMMANDS = [sim, boards, emulate]
