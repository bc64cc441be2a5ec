"""Fill the templates."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ravqbot import pages
from ravqbot.report import charts
from ravqbot.report.scene import Scene, colour
from ravqbot.report.verdict import Verdict
from ravqbot_shared import records

FOLDER = Path(__file__).parent
MAX_FRAMES = 36000  # an hour at 10 Hz; a longer log plays back every second step, or third, and so on


def render(template: str, **values: Any) -> bytes:
    return pages.render(FOLDER / template, {"colour": colour, "clock": _clock, "as": format}, **values)


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def run_page(scene: Scene, verdict: Verdict, title: str) -> bytes:
    log = scene.log
    warnings = [f"The log is damaged: {damage}." for damage in log.damage]
    if scene.rebuilt and not scene.rebuilt.exact:
        warnings.append(
            "The model rebuilt from this log differs from the robot's, so what is said of it is approximate."
        )
    lifetime = scene.rebuilt.model.region("observer", "wins").tolist() if scene.rebuilt else None
    return render(
        "run.html",
        title=title,
        verdict=verdict,
        warnings=warnings,
        log=log,
        info=log.start and log.start.info,
        duration_s=log.times_s[-1],
        taught_steps=int(scene.taught.sum()),
        drivers=charts.bands(scene.taught),
        situation_bands=charts.bands(log.winners("situation")),
        kind_bands=charts.bands(log.winners("category")),
        situations=[(situation, charts.fan(scene, situation.ranges_m)) for situation in scene.situations],
        kinds=[(kind, charts.fan(scene, kind.ranges_m)) for kind in scene.kinds],
        lifetime=lifetime,
        fan_m=charts.FAN_M,
        balances={
            "By kind of command": charts.balance(scene, "quantiser"),
            "By situation": charts.balance(scene, "observer"),
        },
        curve=charts.error_curve(scene),
        scatters=charts.scatters(scene),
        hinton=charts.hinton(scene),
        distances=charts.distance_map(scene),
        events=charts.events(scene),
        timing=charts.timing(scene),
        playback=_playback(scene),
    )


def _playback(scene: Scene) -> dict[str, Any]:
    """What player.js needs, as whole numbers. A range of -1 is none, and a pose is in millimetres and degrees."""
    log = scene.log
    kept = slice(None, None, math.ceil(len(log) / MAX_FRAMES))
    situations = log.winners("situation")[kept]
    poses = None
    if log.world and log.poses is not None:
        whole = np.rint(np.nan_to_num(log.poses[kept]) * [1000, 1000, 180 / math.pi]).astype(int).tolist()
        poses = [None if lost else pose for pose, lost in zip(whole, np.isnan(log.poses[kept, 0]), strict=True)]
    return {
        "stride": kept.step,
        "steps": log.steps[kept].tolist(),
        "times_ms": np.rint(1000 * log.times_s[kept]).astype(int).tolist(),
        "ranges_cm": np.rint(np.nan_to_num(100 * scene.ranges_m[kept], posinf=-1)).astype(int).tolist(),
        "teacher": log.commands("teacher")[kept].tolist(),
        "network": log.commands("network")[kept].tolist(),
        "pupil": "learner" if scene.rebuilt and not scene.has_network else "network",
        "full": records.FULL,
        "taught": scene.taught[kept].astype(int).tolist(),
        "helped": scene.helped[kept].astype(int).tolist(),
        "situations": situations.tolist(),
        "names": {situation.number: situation.name for situation in scene.situations},
        "colours": {number: colour(number) for number in np.unique(situations).tolist()},
        "poses": poses,
        "world": log.world and log.world.model_dump(include={"walls", "lines", "line_width_m"}),
        "line_sensors": [[mount.x_m, mount.y_m] for mount in scene.line_sensors],
        "darkness": log.darkness[kept].tolist(),
        "radius_m": scene.radius_m,
        "sonars": [[sonar.x_m, sonar.y_m, sonar.heading_deg] for sonar in scene.sonars],
    }
