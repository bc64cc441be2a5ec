"""Plain names and colours for categories, no two alike."""

import colorsys
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ravqbot.hardware import Mount
from ravqbot_shared.lines import line_offset

# None is the teacher's blue or the network's orange, and each shows on a light page and on a dark one.
PALETTE = [
    *("#009e73", "#cc79a7", "#d9b600", "#7b52d1", "#8fbf26", "#c2185b"),
    *("#2fd0c5", "#8c6a4f", "#b9a2f2", "#4f7a28", "#e040d0", "#f4a9a0"),
]
SPARE_HUES = (55, 170), (255, 345)  # in degrees
NO_COLOUR = "#9aa5ae"
NEAR_M = 0.8
TURNING = 0.25


def colour(number: int) -> str:
    if number < len(PALETTE):
        return PALETTE[number] if number >= 0 else NO_COLOUR
    low, high = SPARE_HUES[number % 2]
    hue = low + (high - low) * (number * 0.618 % 1)
    levels = colorsys.hls_to_rgb(hue / 360, 0.35 + 0.35 * (number * 0.382 % 1), (0.35, 0.6, 0.85)[number % 3])
    return "#" + bytes(round(255 * level) for level in levels).hex()


def place_name(ranges_m: np.ndarray, sonars: Sequence[Mount]) -> str:
    def nearest_m(low_deg: float, high_deg: float) -> float:
        found = [
            metres for metres, sonar in zip(ranges_m, sonars, strict=True) if low_deg <= sonar.heading_deg <= high_deg
        ]
        return min(found, default=np.nan)

    ahead = nearest_m(-20, 20) < NEAR_M
    beside = {"left": nearest_m(70, 134), "right": nearest_m(-134, -70)}
    slanting = {"left": nearest_m(21, 69), "right": nearest_m(-69, -21)}
    # A slanting beam that meets the wall ahead says nothing of the side.
    sides = [
        side
        for side in beside
        if beside[side] < NEAR_M or (slanting[side] < NEAR_M and not (ahead and np.isfinite(beside[side])))
    ]
    if len(sides) == 2:
        return "dead end" if ahead else "corridor"
    if not sides:
        clear = "open space" if len(sonars) > 1 else "clear ahead"
        return "wall ahead" if ahead else "wall behind" if ranges_m.min() < NEAR_M else clear
    side = sides[0]
    if ahead:
        return f"corner on the {side}"
    return f"{side} wall ends" if slanting[side] > 2 * NEAR_M else f"wall on the {side}"


def line_name(darkness: np.ndarray, sensors: Sequence[Mount]) -> str:
    lines = [(mount.name, index, round(1000 * mount.y_m)) for index, mount in enumerate(sensors)]
    offset = line_offset(darkness.astype(int).tolist(), lines)
    if offset is None:
        return "no line"
    left_mm = round(offset / 16)
    return f"line {abs(left_mm)} mm {'left' if left_mm > 0 else 'right'}" if left_mm else "line in the middle"


def command_name(forward: float, turn: float) -> str:
    side, turns = "left" if turn > 0 else "right", abs(turn) >= TURNING
    if abs(forward) < 0.15:
        return f"turning {side} on the spot" if turns else "standing still"
    if forward < 0:
        return f"reversing {side}" if turns else "reversing"
    if not turns:
        return "going straight"
    return f"turning sharply {side}" if forward < 0.35 else f"steering {side}"


def distinct(names: list[str], values: np.ndarray, details: list[list[str]]) -> list[str]:
    """Namesakes gain the detail in which they differ most, and then another. Each has a row of values and details."""
    added: list[list[str]] = [[] for _ in names]
    unused = np.ones(values.shape, bool)

    def full() -> list[str]:
        return [f"{name} ({', '.join(more)})" if more else name for name, more in zip(names, added, strict=True)]

    for round_number in range(3):
        namesakes = defaultdict(list)
        for index, name in enumerate(full()):
            namesakes[name].append(index)
        for group in (group for group in namesakes.values() if len(group) > 1):
            spread = values[group].std(axis=0) * unused[group[0]]
            unused[group, column := int(spread.argmax())] = False
            differ = round_number < 2 and spread.any()
            for rank, index in enumerate(group, 1):
                added[index].append(details[index][column] if differ else f"no. {rank}")
    return full()
