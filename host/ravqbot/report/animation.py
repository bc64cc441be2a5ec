"""A run as an animated GIF: on its map where it has one, and otherwise from the robot's own point of view."""

import math
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ravqbot.report.names import colour
from ravqbot.report.scene import Scene
from ravqbot.sim.plots import DRIVE_COLOUR, LINE_COLOUR, TEACH_COLOUR, WALL_COLOUR

MAX_FRAMES = 240
FRAME_MS = 80
SIDE_PX, MARGIN_PX, CAPTION_PX = 1120, 24, 56  # drawn at twice the final size, which smooths the lines
VIEW_M = 2  # how far the robot's own view reaches
BEAM_COLOUR = "#9aa5ae"


def write_gif(scene: Scene, stream: BinaryIO) -> None:
    frames = _frames(scene)
    next(frames).save(stream, "GIF", save_all=True, append_images=frames, duration=FRAME_MS, loop=0)


def _frames(scene: Scene) -> Iterator[Image.Image]:
    log, situations, times_s = scene.log, scene.log.winners("situation"), scene.log.times_s
    walls = np.reshape(log.world.walls if log.world else [], (-1, 2, 2))
    lines = np.reshape(log.world.line_segments if log.world else [], (-1, 2, 2))
    has_map = log.world is not None and log.poses is not None
    poses = log.poses if has_map and log.poses is not None else np.broadcast_to([0, 0, math.pi / 2], (len(log), 3))
    corners = (
        np.vstack([*walls, *lines, poses[np.isfinite(poses[:, 0]), :2]])
        if has_map
        else VIEW_M * np.array([[-1, -1], [1, 1]])
    )
    low, high = corners.min(axis=0), corners.max(axis=0)
    scale = (SIDE_PX - 2 * MARGIN_PX) / max(0.1, *(high - low))

    def pixels(points: np.ndarray) -> list[float]:
        offsets = (np.asarray(points) - [low[0], high[1]]) * [scale, -scale]
        return list((offsets + np.array([MARGIN_PX, MARGIN_PX + CAPTION_PX])).ravel())

    width, height = ((high - low) * scale + 2 * MARGIN_PX).astype(int).tolist()
    ground = Image.new("RGB", (max(width, SIDE_PX // 2), height + CAPTION_PX), "white")
    trail, font = ImageDraw.Draw(ground), ImageFont.load_default(30)
    for segment in lines:
        trail.line(pixels(segment), LINE_COLOUR, 12)
    for wall in walls:
        trail.line(pixels(wall), WALL_COLOUR, 5)
    for ring_m in () if has_map else (0.5, 1, VIEW_M):
        trail.ellipse(pixels(np.array([[-ring_m, ring_m], [ring_m, -ring_m]])), outline=BEAM_COLOUR)

    drawn = 0
    for index in np.linspace(0, len(log) - 1, min(MAX_FRAMES, len(log))).astype(int).tolist():
        for step in range(drawn, index if has_map else 0):
            if np.isfinite(segment := poses[step : step + 2, :2]).all():
                trail.line(pixels(segment), colour(int(situations[step])), 5)
        drawn, frame = index, ground.copy()
        pen, (x, y, heading) = ImageDraw.Draw(frame), poses[index].tolist()
        driver, ink = ("teacher", TEACH_COLOUR) if scene.taught[index] else ("robot", DRIVE_COLOUR)
        if math.isfinite(x):
            centre, along = complex(x, y), complex(math.cos(heading), math.sin(heading))
            for sonar, range_m in zip(scene.sonars, scene.ranges_m[index].tolist(), strict=True):
                if math.isfinite(range_m):
                    start = centre + along * complex(sonar.x_m, sonar.y_m)
                    end = start + along * range_m * np.exp(1j * math.radians(sonar.heading_deg))
                    pen.line(pixels(np.array([[start.real, start.imag], [end.real, end.imag]])), BEAM_COLOUR, 3)
            radius_m = max(scene.radius_m, 10 / scale)
            pen.ellipse(pixels(np.array([[x - radius_m, y + radius_m], [x + radius_m, y - radius_m]])), ink)
        pen.rectangle((0, 0, frame.width, CAPTION_PX), "white")
        pen.text((MARGIN_PX, 16), f"{times_s[index]:.0f} s: the {driver} drives", ink, font)
        yield frame.reduce(2).quantize(64, Image.Quantize.FASTOCTREE)
