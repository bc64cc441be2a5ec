"""The numbers behind each chart. The templates draw them as SVG, whose size does not grow with the log's."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from ravqbot.data.pyro.weights import driving_weights
from ravqbot.report.driving import episodes
from ravqbot.report.scene import FAR_M, Category, Scene
from ravqbot_shared import records

WIDTH = 1000  # of a chart against time, in its own units
# Each one's flags, and whether it is marked on the map.
EVENTS = {
    "The guard turned it away from something": (records.BLOCKED, True),
    "Getting unstuck, or seeking the line": (records.RECOVERING, True),
    "Off the line": (records.OFF_LINE, True),
    "Bumper pressed": (records.BUMP_LEFT | records.BUMP_RIGHT, True),
    "Wheels stalled": (records.STALLED, True),
    "No motor power": (records.UNPOWERED, True),
    "Sonar fault": (records.SONAR_FAULT, True),
    "The guard slowed it down": (records.LIMITED, False),
    "No room for a new category": (records.MODELS_FULL, False),
}


@dataclass(frozen=True)
class Band:
    start: float
    width: float
    value: int


def bands(values: np.ndarray, keep_rare: bool = False) -> list[Band]:
    """Stretches of equal values, from -1 up. Where steps share a unit, the commonest shows, or else the largest."""
    pieces = np.array_split(values.astype(np.int16) + 1, min(WIDTH, len(values)))
    edges = np.cumsum([0, *map(len, pieces)]) * WIDTH / len(values)
    shown = [int(piece.max() if keep_rare else np.bincount(piece).argmax()) - 1 for piece in pieces]
    found, first = [], 0
    for value, group in groupby(shown):
        end = first + len(list(group))
        found.append(Band(round(edges[first], 2), round(edges[end] - edges[first], 2), value))
        first = end
    return found


def error_curve(scene: Scene) -> dict[str, Any] | None:
    """The mean error over each stretch of the lesson: as it was then, and as it is for the final network."""
    lesson = np.flatnonzero(scene.learned)
    if len(lesson) < 40:
        return None
    pieces = np.array_split(lesson, min(40, len(lesson) // 20))
    series = {"faint": np.abs(scene.teacher - scene.network).mean(axis=1)}
    if scene.has_network:
        series["network"] = scene.final_errors
    means = {name: np.array([errors[piece].mean() for piece in pieces]) for name, errors in series.items()}
    top = max(0.2, np.ceil(5 * max(values.max() for values in means.values())) / 5)
    return curve(means, top, len(lesson))


def curve(series: dict[str, np.ndarray], top: float, length: int) -> dict[str, Any]:
    """Lines through the middles of equal stretches of `length`. Each is named for its colour."""
    lines = {
        name: _points((np.arange(len(values)) + 0.5) * WIDTH / len(values), 100 - 100 * values / top)
        for name, values in series.items()
    }
    return {"lines": lines, "top": top, "length": length}


def _points(x: np.ndarray, y: np.ndarray) -> str:
    return " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True))


def fan(scene: Scene, ranges_m: np.ndarray) -> list[dict[str, Any]]:
    """A wedge for each sonar, in a circle of radius 100, with the robot facing up. Area follows range."""
    wedges = []
    for sonar, range_m in zip(scene.sonars, ranges_m.tolist(), strict=True):
        angles = np.radians(sonar.heading_deg + np.array([-9, 0, 9]))
        radius = 100 * np.sqrt(min(1, range_m / FAR_M))
        points = "0,0 " + _points(-radius * np.sin(angles), -radius * np.cos(angles))
        text = f"{range_m:.2f} m" if np.isfinite(range_m) else "no echo"
        far, behind = range_m >= FAR_M, abs(sonar.heading_deg) > 95
        wedges.append({"points": points, "far": far, "behind": behind, "title": f"{sonar.name}: {text}"})
    return wedges


def balance(scene: Scene, field: str) -> list[dict[str, Any]]:
    """Each category's share of the lesson, and of the practice. A practised step counts as it did when taught."""
    if not scene.rebuilt or not len(scene.rebuilt.rehearsed):
        return []
    shown, rehearsed = scene.rebuilt.shown, scene.rebuilt.rehearsed
    # The last command, where that is an input, has moved on by the time that a step is noted as shown.
    rows = np.vstack([shown, rehearsed])[:, [*range(len(scene.log.model.info.inputs)), -2, -1]].copy(order="C")
    alike = np.unique(rows.view(f"V{rows.shape[1]}").ravel(), return_inverse=True)[1]
    taught, practised = (np.bincount(part, minlength=alike.max() + 1) for part in np.split(alike, [len(shown)]))
    each_step = (practised / np.maximum(1, taught))[alike[: len(shown)]] / len(rehearsed)
    winners = scene.log.winners(field)[scene.rebuilt.lesson]

    def row(category: Category | None, name: str, steps: np.ndarray, share: float) -> dict[str, Any]:
        count = int(steps.sum())
        return {"category": category, "name": name, "steps": count, "shown": count / len(shown), "rehearsed": share}

    found = [
        row(category, name, winners == number, each_step[winners == number].sum())
        for category, number, name in [
            *((each, each.number, each.name) for each in (scene.situations if field == "situation" else scene.kinds)),
            (None, -1, "not sorted yet"),
        ]
    ]
    found.append(row(None, "not from this lesson", np.empty(0), practised[taught == 0].sum() / len(rehearsed)))
    return [each for each in found if each["steps"] or each["rehearsed"]]


def scatter(across: np.ndarray, up: np.ndarray) -> list[tuple[float, float, float]]:
    """Values from -1 to 1, gathered on a grid: x, y and a radius that grows with the count."""
    counts = np.histogram2d(across, up, 41, [[-1.025, 1.025]] * 2)[0]
    radii = 1.2 + 7 * np.sqrt(counts / counts.max())
    return [(5.0 * (i - 20), 5.0 * (20 - j), round(radii[i, j], 1)) for i, j in np.argwhere(counts).tolist()]


def scatters(scene: Scene) -> dict[str, list[tuple[float, float, float]]]:
    if not scene.rebuilt or not len(scene.rebuilt.lesson):
        return {}
    (forward, turn), (our_forward, our_turn) = scene.teacher[scene.rebuilt.lesson].T, scene.rebuilt.answers.T
    return {
        "targets": scatter(-turn, forward),
        "outputs": scatter(-our_turn, our_forward),
        "forward": scatter(forward, our_forward),
        "turn": scatter(turn, our_turn),
    }


def hinton(scene: Scene) -> list[dict[str, Any]]:
    """For each layer, a row of weights for each input or output, with a column for each hidden unit."""
    if not (scene.rebuilt and scene.has_network):
        return []
    weights = driving_weights(scene.rebuilt.model)
    inputs = [*scene.log.model.info.inputs, "last forward", "last turn"][: len(weights.input_hidden)]
    layers = {
        "Into the hidden units": ([*inputs, "bias"], np.vstack([weights.input_hidden, weights.hidden_bias])),
        "Out of the hidden units": (["forward", "turn"], weights.hidden_output.T),
    }
    if weights.context_hidden is not None:
        layers["From the context"] = ([f"unit {n}" for n in range(len(weights.hidden_bias))], weights.context_hidden)
    diagrams = []
    for title, (names, values) in layers.items():
        largest = np.abs(values).max() or 1
        sides = np.round(np.sign(values) * np.sqrt(np.abs(values) / largest), 2)
        diagrams.append({"title": title, "largest": largest, "rows": list(zip(names, sides.tolist(), strict=True))})
    return diagrams


def distance_map(scene: Scene) -> dict[str, Any] | None:
    """Between the final models of the situations in the log, weighted as the observer weights them."""
    if not scene.rebuilt:
        return None
    vectors = scene.rebuilt.vectors("observer")
    numbers = [situation.number for situation in scene.situations if situation.number < len(vectors)]
    if len(numbers) < 2:
        return None
    scaled = vectors[numbers] * np.sqrt(scene.rebuilt.model.info.settings.observer.mask or 1)
    distances = np.linalg.norm(scaled[:, None] - scaled, axis=2)
    return {"numbers": numbers, "rows": distances.tolist(), "top": distances.max() or 1}


def events(scene: Scene) -> list[dict[str, Any]]:
    """Each kind of thing that happened. `spans` has the first and last record of each time that it did."""
    log = scene.log
    flagged = {"Collision": (scene.collided, True)} if log.poses is not None else {}
    flagged |= {name: (log.flagged(flag), mapped) for name, (flag, mapped) in EVENTS.items()}
    for index, sensor in enumerate(log.sensors):
        for fault, code in (("stuck", records.STUCK), ("unplugged", records.UNPLUGGED)):
            flagged[f"Sonar {sensor} {fault}"] = log.readings[:, index] == code, False
    return [
        {
            "name": name,
            "mapped": mapped,
            "steps": int(steps.sum()),
            "spans": np.column_stack([episodes(steps), len(steps) - 1 - episodes(steps[::-1])[::-1]]),
            "bands": [band for band in bands(steps, keep_rare=True) if band.value],
        }
        for name, (steps, mapped) in flagged.items()
        if steps.any()
    ]


def timing(scene: Scene) -> dict[str, np.ndarray]:
    """The median, 99th percentile and worst, in milliseconds. A simulation has none."""
    fields = scene.log.records
    if len(fields) < 2 or not fields["busy_100us"].any():
        return {}
    times_ms = {"From step to step": fields["interval_ms"][1:], "Computing a step": fields["busy_100us"] / 10}
    return {name: np.percentile(values, [50, 99, 100]) for name, values in times_ms.items()}
