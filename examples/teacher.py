"""A teacher of your own: keep 45 cm from the wall on the left, steering smoothly.

ravqbot sim --teacher examples/teacher.py
"""

import math

WALL_M = 0.45


def teach(ranges: "dict[str, float]") -> "tuple[float, float]":
    """From ranges in metres to (forward, turn), each from -1 to 1. A positive turn is to the left."""
    if ranges["front"] < 0.55:
        return 0.0, -1.0
    wall_m = min(ranges["front_left"], 1.3 * ranges["left"])
    turn = math.tanh(4 * (wall_m - WALL_M))
    return 1.0 - 0.5 * abs(turn), turn
