"""Time the host's commands, on small and large inputs, beside their yardsticks. Arguments are other sizes."""

import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from ravqbot.data.log import load_log
from ravqbot.offline.lessons import lesson_from_logs
from ravqbot.offline.train import train
from ravqbot.offline.verify import verify

RAVQBOT = str(Path(sys.executable).with_name("ravqbot"))
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def measure(*command: object) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    began_s = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == (2 if "--no-such-option" in command else 0), command
    return time.perf_counter() - began_s, usage.ru_maxrss / 1024


class PlainRavq:
    def __init__(self, width: int, window: int, epsilon: float, delta: float) -> None:
        self.window, self.models = np.zeros((window, width)), np.empty((0, width))
        self.epsilon, self.delta = epsilon, delta

    def step(self, row: np.ndarray) -> int:
        self.window = np.vstack([self.window[1:], row])
        mean = self.window.mean(axis=0)
        spread = np.linalg.norm(self.window - mean, axis=1).mean()
        gaps = np.linalg.norm(self.window[:, None] - self.models, axis=2).min(axis=1, initial=9)
        if len(self.models) < 16 and (spread <= min(self.epsilon, gaps.mean() - self.delta) or not len(self.models)):
            self.models = np.vstack([self.models, mean])
        distances = np.linalg.norm(self.models - mean, axis=1)
        winner = int(distances.argmin())
        if distances[winner] < self.epsilon / 2:
            self.models[winner] += (mean - self.models[winner]) / 32
        return winner


def plain_numpy_loop(readings: np.ndarray, targets: np.ndarray) -> None:
    """The default learner's work on each row, as one would first write it with numpy."""
    rng, n = np.random.default_rng(1), readings.shape[1]
    observer, quantiser = PlainRavq(n, 5, 0.1, 0.2), PlainRavq(2, 1, 0.5, 0.25)
    pool, marks, filled, mean, updates = np.zeros((256, n + 2)), np.zeros(256, int), 0, np.full(n, 0.5), 0
    weights = [rng.uniform(-0.3, 0.3, (16, n + 1)), rng.uniform(-0.2, 0.2, (2, 17))]
    driving = [layer.copy() for layer in weights]

    def forward(layers: list[np.ndarray], inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        x = np.append(np.clip(8 * (inputs - mean), -4, 4), 1)
        sums = layers[0] @ x
        hidden = np.append(np.clip(np.where(sums > 0, sums, sums / 8), -4, 4), 1)
        return x, hidden, np.clip(layers[1] @ hidden + 0.5, 0, 1)

    for reading, target in zip(np.minimum(readings, 4000), targets / 256, strict=True):
        inputs = reading / (reading + 250)
        observer.step(inputs)
        forward(driving, inputs)
        mark = quantiser.step(target)
        distances = np.abs(pool[:filled, :n] - inputs).sum(axis=1)
        if filled and distances.min() <= 1.5 * n / 256:
            slot = distances.argmin()
        elif filled < 256:
            slot, filled = filled, filled + 1
        else:
            drawn = rng.choice(np.flatnonzero(marks == np.bincount(marks).argmax()), 8)
            slot = drawn[distances[drawn].argmin()]
        pool[slot], marks[slot] = np.append(inputs, target), mark
        for sample in pool[rng.integers(filled, size=4)]:
            mean += (sample[:n] - mean) / 1024
            x, hidden, outputs = forward(weights, sample[:n])
            error = sample[n:] - outputs
            blame = np.clip(error @ weights[1][:, :-1] * np.where(hidden[:-1] > 0, 1, 1 / 8), -1, 1)
            weights[1] += np.outer(error, hidden) / 16
            weights[0] += np.outer(blame, x) / 16
            updates += 1
            for layer, average in zip(weights, driving, strict=True) if updates % 16 == 0 else ():
                layer[:] = np.clip(layer * (1 - 2**-11), -4, 4)
                average += (layer - average) / 32


def against_numpy() -> None:
    log = load_log(Path("run-10000"))
    lesson = lesson_from_logs([log], log.model.info.settings, 1)
    jobs = {
        "numpy loop": lambda: plain_numpy_loop(lesson.readings, lesson.targets),
        "replay": lambda: train(lesson),
        "verify": lambda: verify(log),
    }
    row_us = {}
    for name, job in jobs.items():
        began_s = time.process_time()
        job()
        row_us[name] = (time.process_time() - began_s) * 1e6 / len(log)
        print(
            f"{name:10} {row_us[name]:6.1f} us a row, {row_us['numpy loop'] / row_us[name]:4.1f} times the loop's speed"
        )


def start_up() -> None:
    commands = [
        [sys.executable, "-c", "import click"],
        *([RAVQBOT, a] for a in ("--help", "boards", "--no-such-option")),
    ]
    times_s = [min(measure(*command)[0] for _ in range(10)) for command in commands]
    for command, seconds in zip(commands, times_s, strict=True):
        print(f"{command[-1]:17} {1000 * seconds:4.0f} ms, ratio {seconds / times_s[0]:.1f}")


def write_table(path: str, rows: int) -> None:
    """As a data logger might: a time, twelve inputs on unlike scales, and a label."""
    rng = np.random.default_rng(4242)
    values = np.cumsum(rng.normal(size=(rows, 12)), axis=0) % 7 * np.geomspace(0.01, 1000, 12)
    with Path(path).open("w") as stream:
        stream.write(f"time;{';'.join(f'input{n}' for n in range(12))};state\n")
        for index, row in enumerate(values):
            stream.write(f"{index};{';'.join(f'{v:.4g}' for v in row)};{'ABC'[int(row[0] / 0.025)]}\n")


def write_map(path: str, side: int) -> None:
    """A ROS map of a floor with posts on it, 5 cm to a pixel."""
    picture, rng = np.full((side, side), 254, np.uint8), np.random.default_rng(4242)
    for row, column in rng.integers(side, size=(side**2 // 4000, 2)):
        picture[row : row + 6, column : column + 6] = 0
    Image.fromarray(picture).save(f"{path}.pgm")
    keys = "resolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196"
    Path(f"{path}.yaml").write_text(f"image: {path}.pgm\n{keys}\n")


def every_command(steps: int) -> None:
    run, table, own = f"run-{steps}", f"table-{steps}/run.csv", f"own-{steps}.csv"
    lesson = ("sim", "--teach", steps, "--drive", 0, "--seed", 4242)
    write_table(own, steps)
    write_map(f"map-{steps}", side := 2 * math.isqrt(steps))
    for name, *command in (
        ("sim", *lesson, "--out", run),
        ("sim, a modelled person", *lesson, "--teacher", "person-stick"),
        ("sim, on a line", *lesson, "--board", "xrp", "--teacher", "line-follow"),
        ("sim, a user's governor", *lesson, "--governor", EXAMPLES / "governor.py"),
        (f"sim, a ROS map of {side} pixels square", *lesson, "--teacher", "avoid", "--world", f"map-{steps}.yaml"),
        ("verify", "verify", run),
        ("replay, a log", "replay", run),
        ("categorize", "categorize", run),
        ("report, a log", "report", run),
        ("export", "export", run, "--out", f"table-{steps}"),
        ("replay, an export", "replay", table),
        ("predict, an export", "predict", run, table),
        ("replay, a user's table", "replay", own, "--out", f"own-{steps}"),
        ("predict, a user's table", "predict", f"own-{steps}", own),
        ("report, a user's table", "report", f"own-{steps}"),
    ):
        seconds, peak_mb = measure(RAVQBOT, *command)
        print(f"{name:38} {steps:7} steps {seconds:5.1f} s {peak_mb:4.0f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        start_up()
        measure(RAVQBOT, "sim")  # so that numba has compiled
        for size in map(int, sys.argv[1:] or (10_000, 1_000_000)):
            every_command(size)
        against_numpy()
