"""The witness of a real robot: whoever is at the terminal."""

import sys
from collections.abc import Callable

import click

from ravqbot.board import Connection
from ravqbot.board.connection import Witness
from ravqbot.discovery.wiring import Placement
from ravqbot.errors import UsageError
from ravqbot.hardware.profile import SIDES
from ravqbot.robot import Robot


class Person:
    def __init__(self, sonars: list[str]) -> None:
        self._sonars = sonars

    def cover(self, sonar: int | None) -> None:
        if sonar is not None:
            click.pause(
                f"Hold a hand 10-20 cm in front of the sonar '{self._sonars[sonar]}', and press a key.", err=True
            )

    def shade(self, sensors: list[str] | None) -> bool:
        if sensors == []:
            question = "To measure the line sensors, stand the robot on the bare floor, with a line to hand. Ready?"
            return click.confirm(question, True, err=True)
        if sensors:
            where = "all its line sensors" if len(sensors) > 1 else f"'{sensors[0]}' alone, which is the leftmost"
            click.pause(f"Stand the robot with the line under {where}, and press a key.", err=True)
        return True

    def place(self, placement: Placement) -> None:
        click.confirm(f"{placement.text} Ready?", abort=True, err=True)

    def watch(self, spin: Callable[[], None]) -> tuple[int, int]:
        click.pause("Lift the wheels off the floor, and press a key to turn one for a second.", err=True)
        spin()
        answers = {"forward": 1, "backward": -1, "no": 0}
        left, right = (
            answers[click.prompt(f"Did the robot's {side} wheel turn?", type=click.Choice(list(answers)), err=True)]
            for side in ("left", "right")
        )
        return left, right

    def rolled(self, wheel: int, pulse: Callable[[], None]) -> bool:
        pulse()
        return click.confirm(f"Did the {SIDES[wheel]} wheel roll further than a finger's width?", None, err=True)

    def veered(self, drive: Callable[[], None]) -> int:
        drive()
        answers = {"left": 1, "straight": 0, "right": -1}
        return answers[
            click.prompt("Which way did it go, as the robot sees it?", type=click.Choice(list(answers)), err=True)
        ]


def witness_of(link: Connection, robot: Robot, yes: bool, moves: Placement | None) -> Witness | None:
    """If the robot `moves` from some place on the floor, somebody must have put it there."""
    witness = link.witness or (Person(robot.info.ranges) if sys.stdin.isatty() and not yes else None)
    if moves and not (witness or yes):
        raise UsageError(f"This moves the robot. {moves.text} Then add --yes.")
    return witness
