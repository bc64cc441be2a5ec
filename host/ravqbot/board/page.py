"""The teaching page, which speaks the console's protocol itself. A robot or `ravqbot teach` serves it."""

from dataclasses import fields

from ravqbot import pages
from ravqbot.board.console import Status
from ravqbot.board.faults import WORDS
from ravqbot.board.monitor import ALERTS
from ravqbot.robot import Robot
from ravqbot.worlds import World
from ravqbot_shared import records
from ravqbot_shared.behaviour import MIN_TAUGHT_STEPS
from ravqbot_shared.skills import MAX_NAME_BYTES


def teaching_page(robot: Robot, world: World | None = None) -> bytes:
    """With a `world` it has a map, and expects to be sent poses."""
    profile = robot.profile
    facts = {
        "name": profile.name,
        "radius_m": profile.body.radius_m,
        "sonars": [[sonar.x_m, sonar.y_m, sonar.heading_deg, sonar.name] for sonar in profile.ranges],
        "line_sensors": [[mount.x_m, mount.y_m, mount.name] for mount in profile.lines],
        "world": world and world.model_dump(include={"walls", "lines", "line_width_m"}),
        "fields": [field.name for field in fields(Status)][:-3],
        "faults": WORDS,
        "alerts": list(ALERTS.items()),
        "least_steps": MIN_TAUGHT_STEPS,
        "max_name_bytes": MAX_NAME_BYTES,
    } | {
        name: getattr(records, name)
        for name in ("FULL", "IDLE", "TEACH", "DRIVE", "TAUGHT", "LEARNED", "UNPLUGGED", "NO_ECHO", "ON_LINE")
    }
    return pages.compact(pages.render(pages.FOLDER / "teach.html", robot=facts))
