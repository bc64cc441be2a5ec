"""Commands in which a person and a robot work together: check, discover and teleop."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ravqbot.cli import options
from ravqbot.errors import RavqbotError, UsageError

if TYPE_CHECKING:
    from ravqbot.board.console import Console, Status
    from ravqbot.board.link import Link
    from ravqbot.model import Info

_yes = click.option("--yes", is_flag=True, help="The robot is in place and may move; ask nothing.")


class _Person:
    """The witness of a real robot."""

    def __init__(self, info: "Info") -> None:
        self._names = info.sensors

    def cover(self, sonar: int | None) -> None:
        if sonar is not None:
            click.pause(
                f"Hold a hand 10-20 cm in front of the sonar '{self._names[sonar]}', and press a key.", err=True
            )

    def watch(self, spin: Callable[[], None]) -> tuple[int, int]:
        click.pause("Lift the wheels off the floor, and press a key to turn one for a second.", err=True)
        spin()
        answers = {"forward": 1, "backward": -1, "no": 0}
        left, right = (
            answers[click.prompt(f"Did the robot's {side} wheel turn?", type=click.Choice(list(answers)), err=True)]
            for side in ("left", "right")
        )
        return left, right


def _attach(link: "Link") -> tuple["Console", "Info"]:
    """The console, and what the board was flashed with."""
    from ravqbot.board.console import Console
    from ravqbot.board.flash import installed_info
    from ravqbot.board.repl import paused

    with paused(link) as repl:
        info = installed_info(repl)
    console = Console(link)
    if not (info and info.profile):
        raise RavqbotError(f"The board on {link.name} has no ravqbot firmware. Run `ravqbot flash` first.")
    console.attach()
    return console, info


def _scan(console: "Console", info: "Info", yes: bool, seed: int | None) -> tuple[list[Any], list[str]]:
    from ravqbot.board.check import WheeledBody
    from ravqbot.discovery.wiring import PLACEMENT, check_wiring
    from ravqbot.progress import progress

    assert info.profile
    if virtual := console.link.virtual:
        virtual.robot.face_a_wall(PLACEMENT.distance_m, PLACEMENT.angle_deg)
    elif not yes:
        if not sys.stdin.isatty():
            raise UsageError(f"This moves the robot. {PLACEMENT.text} Then add --yes.")
        click.confirm(f"{PLACEMENT.text} It will twitch there for about four minutes. Ready?", abort=True, err=True)
    with progress("Twitching", None) as advance:
        return check_wiring(info.profile, WheeledBody(console, info, advance), options.chosen_seed(seed))


@click.command()
@options.together(options.port, options.board, options.faults, options.seed)
@click.option("--scan", is_flag=True, help="Test the wheels by sonar, as `discover` does, instead of asking.")
@options.together(_yes, options.as_json)
def check(scan: bool, yes: bool, as_json: bool, **choices: Any) -> None:
    """Guided first power-on: each sonar, each wheel, polarity and timing.

    \b
    Example:
      ravqbot check --port emu --fault reversed-left
    """
    from ravqbot.board import check as checking
    from ravqbot.cli.connect import connect

    findings = []

    def note(finding: checking.Finding) -> None:
        findings.append(finding)
        if not as_json:
            click.echo(f"{'ok  ' if finding.ok else 'FAIL'}  {finding.part}: {finding.text}.")

    with connect(choices, flashed=True) as link:
        console, info = _attach(link)
        witness: checking.Witness | None = _Person(info) if sys.stdin.isatty() and not yes else None
        if link.virtual:
            from ravqbot.emulator.witness import VirtualWitness

            witness = VirtualWitness(link.virtual.robot)
        for finding in checking.check_at_rest(console, info, witness):
            note(finding)
        if scan:
            problems = _scan(console, info, yes, choices["seed"])[1]
            for problem in problems or ["both turn the right way"]:
                note(checking.Finding("wheels", not problems, problem.rstrip(".")))
        elif witness:
            for finding in checking.check_wheels(console, info, witness):
                note(finding)
        else:
            note(checking.Finding("wheels", False, "untested, with nobody to watch. Use a terminal, or add --scan"))
    passed = all(finding.ok for finding in findings)
    verdict = (
        "The robot is ready." if passed else "Put that right, flash again if the profile changed, and check again."
    )
    options.show(as_json, {"ok": passed, "findings": findings}, verdict)
    sys.exit(0 if passed else 1)


@click.command()
@options.together(options.port, options.board, options.faults, options.seed, _yes, options.as_json)
def discover(yes: bool, as_json: bool, **choices: Any) -> None:
    """Find which motor moves which sensor, and what that says about the wiring.

    \b
    Example:
      ravqbot discover --port emu --fault swapped-motors
    """
    from ravqbot.cli.connect import connect

    with connect(choices, flashed=True) as link:
        pairs, findings = _scan(*_attach(link), yes, choices["seed"])
    rows = [[pair.motor, pair.sensor, f"{pair.bits:.2f}", "+" if pair.sign > 0 else "-"] for pair in pairs]
    options.show(
        as_json,
        {"pairs": [pair._asdict() for pair in pairs], "findings": findings},
        *(options.aligned([["Motor", "Sensor", "Bits", "Sign"], *rows]) if rows else ["No pair found."]),
        *(findings or ["The wiring matches the profile."]),
    )
    sys.exit(1 if findings else 0)


@click.command()
@options.together(options.port, options.robot, options.world, options.as_json)
def teleop(as_json: bool, **choices: Any) -> None:
    """Teach from the keyboard, and correct the network while it drives.

    The robot stops within half a second if the link goes silent.

    \b
    Example:
      ravqbot teleop --port emu:pico.img
    """
    from prompt_toolkit.input import create_input

    from ravqbot.board import teleop as keyboard
    from ravqbot.board.console import Console
    from ravqbot.cli.connect import connect
    from ravqbot_shared import records

    if not sys.stdin.isatty():
        raise UsageError("teleop reads the keyboard, and its input is not a terminal. Run it in one.")
    keys = create_input()

    def read_keys() -> list[str]:
        return [getattr(press.key, "value", press.key) for press in keys.read_keys() + keys.flush_keys()]

    def show(status: "Status", note: str) -> None:
        ranges = " ".join(f"{mm / 1000:.2f}" if mm < records.UNPLUGGED else "  - " for mm in status.readings)
        doing = "guard " if status.flags & records.BLOCKED else "taught" if status.flags & records.LEARNED else "      "
        line = f"{records.MODE_NAMES[status.mode]}  {doing}  {status.taught_steps} steps taught  {ranges} m  {note}"
        click.echo(f"\r{line[:79]:79}", nl=False, err=True)

    with connect(choices, flashed=True) as link:
        console = Console(link)
        console.attach()
        if link.virtual:
            link.virtual.keep_to_wall_clock()
        options.warn(keyboard.HELP)
        try:
            with keys.raw_mode():
                status = keyboard.teleop(console, read_keys, show)
        finally:
            options.warn("")
    if status.message:
        raise RavqbotError(f"The robot has stopped, but {status.message}.")
    options.show(as_json, {"status": status}, f"Saved. The model has been taught {status.taught_steps} steps.")


COMMANDS = [check, teleop, discover]
