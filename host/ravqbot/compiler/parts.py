"""What a board is told of a profile's drivers and hook, and the source of the drivers that we ship."""

import ast
from typing import Any

from ravqbot.compiler.linker import PACKAGES, for_board
from ravqbot.hardware import Profile, Sensors
from ravqbot.robot import Robot
from ravqbot_shared.config import ExtrasConfig, PartConfig, SensorsConfig

DEAD_MS = 500  # beyond twice a sensor's own period
_OURS = "ravqbot_"


def extras_config(robot: Robot) -> ExtrasConfig | None:
    """None if no step needs a driver or a hook."""
    profile, sensors, first = robot.profile, [], len(robot.profile.sonars)
    for each in profile.measuring("range") + profile.measuring("line") * bool(robot.info.lines):
        sensors.append(sensors_config(robot, each, first))
        first += len(each.channels)
    motors, hook = _motors_config(robot), _part(robot, profile.hook, "step", {}) if profile.hook else None
    config = ExtrasConfig(sensors=sensors, motors=motors, hook=hook, names=robot.info.sensors)
    return config if sensors or motors or hook else None


def sensors_config(robot: Robot, sensors: Sensors, first: int = 0) -> SensorsConfig:
    options = {"pins": sensors.pins, "channels": [channel.pin for channel in sensors.channels]} | sensors.options
    return SensorsConfig(
        **_part(robot, sensors.driver or f"{_OURS}{sensors.traits.driver}.py", "read", options),
        first=first,
        count=len(sensors.channels),
        levels=sensors.levels if sensors.traits.measures == "line" else [],
        dead_steps=2 * robot.steps_between(sensors) + DEAD_MS // robot.period_ms,
    )


def _motors_config(robot: Robot) -> PartConfig | None:
    motors = robot.profile.motors
    if motors and motors.scheme == "servo":
        options = {
            "pins": [each.pins[0] for each in motors.wheels],
            "stop_us": [each.stop_us for each in motors.wheels],
        }
        return _part(robot, f"{_OURS}servos.py", "drive", options)
    return _part(robot, motors.driver, "drive", motors.options) if motors and motors.driver else None


def _part(robot: Robot, file: str, function: str, options: dict[str, Any]) -> PartConfig:
    nodes = ast.walk(ast.parse(robot.scripts.get(file, "")))
    lines = [f", line {node.lineno}" for node in nodes if isinstance(node, ast.FunctionDef) and node.name == function]
    return PartConfig(module=file.removesuffix(".py"), place=file + "".join(lines[:1]), options=options)


def built_in_sources(profile: Profile) -> dict[str, str]:
    """By file name on the board."""
    names = [sensors.traits.driver for sensors in profile.sensors]
    names += ["servos"] * bool(profile.motors and profile.motors.scheme == "servo")
    folder = PACKAGES["ravqbot_firmware"] / "parts"
    return {f"{_OURS}{name}.py": for_board((folder / f"{name}.py").read_text("utf-8")) for name in names if name}
