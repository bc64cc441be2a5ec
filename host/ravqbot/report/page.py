"""Fill the templates."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ravqbot import pages
from ravqbot.report import charts
from ravqbot.report.names import colour
from ravqbot.report.scene import FAR_M, Scene
from ravqbot.report.verdict import Verdict
from ravqbot_shared import records

FOLDER = Path(__file__).parent
MAX_FRAMES = 36000  # an hour at 10 Hz; a longer log plays back every second step, or third, and so on


def render(template: str, **values: Any) -> bytes:
    return pages.render(FOLDER / template, {"colour": colour, "clock": _clock, "as": format}, **values)


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def run_page(scene: Scene, verdict: Verdict, title: str, siblings: Sequence[tuple[str, str, Verdict]] = ()) -> bytes:
    """`siblings` has the file, title and verdict of each page of the same folder."""
    log, events = scene.log, charts.events(scene)
    warnings = [f"The log is damaged: {damage}." for damage in log.damage]
    if scene.rebuilt and not scene.rebuilt.exact:
        warnings.append(
            "The model rebuilt from this log differs from the robot's, so what is said of it is approximate."
        )
    return render(
        "run.html",
        title=title,
        siblings=siblings,
        verdict=verdict,
        warnings=warnings,
        log=log,
        info=log.start and log.start.info,
        duration_s=log.times_s[-1],
        taught_steps=int(scene.learned.sum()),
        unlearned_steps=int((scene.taught & ~scene.learned).sum()),
        alone_steps=int((~scene.taught).sum()),
        drivers=charts.bands(scene.taught),
        situation_bands=charts.bands(log.winners("situation")),
        situations=[(situation, charts.fan(scene, situation.ranges_m)) for situation in scene.situations],
        kinds=[(kind, charts.fan(scene, kind.ranges_m)) for kind in scene.kinds],
        fan_m=FAR_M,
        balances={field: charts.balance(scene, field) for field in ("category", "situation")},
        curve=charts.error_curve(scene),
        scatters=charts.scatters(scene),
        hinton=charts.hinton(scene),
        distances=charts.distance_map(scene),
        events=events,
        timing=charts.timing(scene),
        playback=_playback(scene, events),
    )


def _playback(scene: Scene, events: list[dict[str, Any]]) -> dict[str, Any]:
    """What player.js needs, as whole numbers. A pose is in millimetres and degrees."""
    log = scene.log
    kept = slice(None, None, math.ceil(len(log) / MAX_FRAMES))
    situations, ranges_mm = log.winners("situation")[kept], log.ranges[kept].astype(int)
    poses = None
    if log.world and log.poses is not None:
        whole = np.rint(np.nan_to_num(log.poses[kept]) * [1000, 1000, 180 / math.pi]).astype(int).tolist()
        poses = [None if lost else pose for pose, lost in zip(whole, np.isnan(log.poses[kept, 0]), strict=True)]
    codes = [ranges_mm == records.NO_ECHO, ranges_mm >= records.UNPLUGGED]
    return {
        "stride": kept.step,
        "steps": log.steps[kept].tolist(),
        "times_ms": np.rint(1000 * log.times_s[kept]).astype(int).tolist(),
        "ranges_cm": np.select(codes, [-1, -2], (ranges_mm + 5) // 10).tolist(),  # FAR and BROKEN in draw.js
        **{source: log.commands(source)[kept].tolist() for source in ("teacher", "network", "motor")},
        "pupil": "learner" if scene.rebuilt and not scene.has_network else "network",
        "full": records.FULL,
        "taught": scene.taught[kept].astype(int).tolist(),
        "helped": scene.helped[kept].astype(int).tolist(),
        "situations": situations.tolist(),
        "kinds": log.winners("category")[kept].tolist(),
        "names": {situation.number: situation.name for situation in scene.situations},
        "colours": {number: colour(number) for number in np.unique(situations).tolist()},
        "events": [
            {"name": event["name"], "mapped": event["mapped"], "spans": (event["spans"] // kept.step).tolist()}
            for event in events
        ],
        "poses": poses,
        "world": log.world and log.world.model_dump(include={"walls", "lines", "line_width_m"}),
        "line_sensors": [[mount.x_m, mount.y_m, mount.name] for mount in scene.line_sensors],
        "darkness": log.darkness[kept].tolist(),
        "radius_m": scene.radius_m,
        "sonars": [[sonar.x_m, sonar.y_m, sonar.heading_deg, sonar.name] for sonar in scene.sonars],
    }
