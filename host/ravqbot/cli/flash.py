"""`ravqbot flash`"""

import sys
from dataclasses import replace
from pathlib import Path

import click

from ravqbot.board import paused
from ravqbot.board.flash import Flashed, flash, robot_to_flash
from ravqbot.board.install import install_micropython
from ravqbot.board.ports import wait_for_port
from ravqbot.cli.dispatch import Result
from ravqbot.compiler import bundle
from ravqbot.connect import PortChoice, connect
from ravqbot.errors import UsageError
from ravqbot.robot import RobotChoice


def run(
    port: PortChoice,
    choice: RobotChoice,
    micropython: Path | None,
    yes: bool,
    debug: bool,
    defaults: bool,
    wifi: bool | None,
) -> Result:
    def may_replace(name: str) -> bool:
        question = f"The board has a {name} of its own. Replace it, keeping a copy on the board?"
        return yes or (sys.stdin.isatty() and click.confirm(question, err=True))

    robot = choice.load()
    if choice.board or port.is_virtual:
        bundle.checked_config(robot)  # find mistakes before disturbing the board
    if micropython and port.is_virtual:
        raise UsageError("A virtual robot has MicroPython already. To give it another, use --image.")
    if micropython:
        port = replace(port, port=wait_for_port(install_micropython(micropython, port.port), 30))
    with connect(port, choice) as link, paused(link, any_release=True) as repl:
        return describe(flash(repl, robot_to_flash(repl, choice, defaults), may_replace, debug=debug, wifi=wifi))


def describe(flashed: Flashed) -> Result:
    status = flashed.status
    lines = [
        f"{flashed.target}: {flashed.copied} files copied, {flashed.unchanged} unchanged. Self-test passed.",
        f"Teacher: {flashed.teacher}. Steps taught: {status.taught_steps}. Free flash: {status.free_kib} KiB.",
    ]
    lines += flashed.notes + [f"Note: {status.message}."] * bool(status.message)
    return Result(vars(flashed), lines + (flashed.wifi.invitation() if flashed.wifi else []))
