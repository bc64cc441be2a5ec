"""`ravqbot check`"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click

from ravqbot.board import Console, paused
from ravqbot.board.calibrate import PIVOTING, calibrated, describe_wheels, differs
from ravqbot.board.check import Finding, attach_flashed, check_all
from ravqbot.board.connection import Witness
from ravqbot.board.flash import CALIBRATED, flash
from ravqbot.board.lines import describe_lines, lines_differ, with_measured_lines
from ravqbot.cli.dispatch import Result
from ravqbot.cli.person import witness_of
from ravqbot.connect import PortChoice, connect
from ravqbot.discovery.wiring import PLACEMENT
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.files import refuse_to_replace, unused_path, write_whole
from ravqbot.hardware import Profile, load_profile, profile_toml
from ravqbot.robot import Robot, RobotChoice, chosen_seed


@dataclass(frozen=True)
class Calibration:
    calibrate: str | None
    scan: bool
    yes: bool
    save: Path | None
    force: bool

    def method(self, robot: Robot, witness: Witness | None) -> str:
        if self.calibrate == "encoders" and not robot.profile.encoders:
            raise UsageError(f"{robot.profile.name} has no [encoders]. Use --calibrate sonar or person.")
        if self.calibrate == "person" and not witness:
            raise UsageError("--calibrate person asks questions. Run it in a terminal, without --yes.")
        if self.calibrate or not (witness or self.yes):
            return self.calibrate or "no"
        return "encoders" if robot.profile.encoders else "sonar" if self.scan else "person" if witness else "no"

    def run(self, console: Console, robot: Robot, witness: Witness | None) -> Iterator[Finding]:
        measured, found = robot, []
        if (method := self.method(robot, witness)) != "no":
            try:
                measured = replace(robot, profile=calibrated(console, robot, method, witness))
                found.append(describe_wheels(measured.profile))
            except RavqbotError as error:
                yield Finding("calibration", False, str(error).rstrip("."))
        if witness and robot.profile.lines and self.calibrate != "no":
            try:
                with paused(console.link) as repl:
                    if profile := with_measured_lines(repl, measured, witness):
                        measured = replace(robot, profile=profile)
                        found.append(describe_lines(profile))
            except RavqbotError as error:
                yield Finding("line sensors", False, str(error).rstrip("."))
            console.attach()
        if found:
            yield self._keep(console, robot, measured.profile, "; ".join(found))

    def _keep(self, console: Console, robot: Robot, profile: Profile, found: str) -> Finding:
        if not (self.save or differs(profile, robot.profile) or lines_differ(profile, robot.profile)):
            return Finding("calibration", True, f"{found}, much as the profile says")
        path = self.save or unused_path(robot.profile.name.partition(CALIBRATED)[0] + CALIBRATED, ".toml")
        question = f"Measured {found}. Write that to {path}, and put it on the board?"
        if not (self.save or self.yes or (sys.stdin.isatty() and click.confirm(question, True, err=True))):
            return Finding("calibration", False, f"{found}, which the profile lacks. Add --save FILE to keep them")
        write_whole(path, profile_toml(profile))
        with paused(console.link) as repl:
            flash(repl, replace(robot, profile=load_profile(path.resolve())), None)
        return Finding("calibration", True, f"{found}. They are on the board, and in {path} for --board")


def run(port: PortChoice, choice: RobotChoice, calibration: Calibration, as_json: bool) -> Result:
    refuse_to_replace(calibration.save, calibration.force)
    findings, scan = [], calibration.scan
    moves = PLACEMENT if scan else PIVOTING if calibration.calibrate in ("encoders", "sonar") else None
    with connect(port, choice, flashed=True) as link:
        console, robot = attach_flashed(link)
        witness = witness_of(link, robot, calibration.yes, moves)
        calibration.method(robot, witness)  # refuses now what could not be done later
        calibrate = partial(calibration.run, console, robot, witness)
        for finding in check_all(console, robot, witness, scan, chosen_seed(choice.seed), calibrate):
            findings.append(finding)
            if not as_json:
                click.echo(f"{'ok  ' if finding.ok else 'FAIL'}  {finding.part}: {finding.text}.")
    ok = all(finding.ok for finding in findings)
    verdict = "The robot is ready." if ok else "Put that right, flash again if the profile changed, and check again."
    return Result({"ok": ok, "findings": findings}, [verdict], ok)
