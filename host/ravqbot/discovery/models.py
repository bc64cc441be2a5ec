"""Forward and inverse models of a sensor and its motors, practised where they improve fastest."""

from collections.abc import Sequence

import numpy as np

from ravqbot.discovery.body import Body, move_one
from ravqbot.discovery.information import coupling
from ravqbot.errors import RavqbotError, UsageError

LEARNING_RATE = 0.1
LAG_SAMPLES = 64
PROGRESS_SAMPLES = 32
EXPLORE_CHANCE = 0.2
CELLS = 9  # along each axis; odd, so that "no change" has a cell of its own
BLEND_CELLS = 0.5
WARM_UP_TICKS = 50
BOUT_TICKS = 10
SCAN_TICKS, SCAN_SHUFFLES = 200, 9999
MAX_MOTORS = 3  # each multiplies a forward table's cells by CELLS


class Table:
    """A value for each cell, and a measure of how fast the values are improving."""

    def __init__(self, *shape: int) -> None:
        self.values = np.zeros(shape)
        self.visits = np.zeros(shape, int)
        self.progress = 0.0
        self._lagged = np.zeros(shape)

    def learn(self, cell: tuple[int, ...], target: float) -> None:
        # Both copies are scored on the same new sample, so noise in the target cancels out of the progress.
        error, lagged_error = target - self.values[cell], target - self._lagged[cell]
        self.progress += (lagged_error**2 - error**2 - self.progress) / PROGRESS_SAMPLES
        self.values[cell] += LEARNING_RATE * error
        self.visits[cell] += 1
        self._lagged += (self.values - self._lagged) / LAG_SAMPLES

    def estimate(self, *point: float) -> float:
        """The value at a point in -1..1 on each axis, blended from the nearest visited cells."""
        cells = np.argwhere(self.visits)
        squares = ((cells + 0.5 - (np.array(point) + 1) / 2 * self.values.shape) ** 2).sum(1)
        visited = tuple(cells.T)
        # A cell starts at zero, and has come only this share of the way to its targets.
        learned = 1 - (1 - LEARNING_RATE) ** self.visits[visited]
        weights = learned * np.exp((squares.min() - squares) / (2 * BLEND_CELLS**2))
        return float(np.average(self.values[visited] / learned, weights=weights))


def choose(progress: Sequence[float], rng: np.random.Generator) -> int:
    """What to practise next: mostly whatever improves fastest."""
    if max(progress) <= 0 or rng.random() < EXPLORE_CHANCE:
        return int(rng.integers(len(progress)))
    return int(np.argmax(progress))


class Skill:
    """What a motor, or several together, do to one sensor. Making one moves them, to find the sensor's range."""

    def __init__(self, body: Body, motors: int | Sequence[int], sensor: int, rng: np.random.Generator) -> None:
        self.body, self.motors, self.sensor = body, np.ravel(motors).tolist(), sensor
        if not 1 <= len(self.motors) <= MAX_MOTORS:
            raise UsageError(f"Got {len(self.motors)} motors for one skill. Give from 1 to {MAX_MOTORS}.")
        self.forward = Table(CELLS, *[CELLS] * len(self.motors))  # reading, each command -> next reading
        self.inverses = [Table(CELLS, CELLS) for _ in self.motors]  # reading, change -> that motor's command
        commands, readings = self._babble(WARM_UP_TICKS * len(self.motors), rng)
        seen = readings[np.isfinite(readings)]
        if not (np.abs(np.diff(readings)) > 0).any():
            raise RavqbotError(f"{body.sensor_names[sensor]} gave no changing reading. Check its wiring.")
        self.middle, self.half_range = (seen.max() + seen.min()) / 2, np.ptp(seen) / 2
        self._learn(commands, readings)

    @property
    def progress(self) -> float:
        return self.forward.progress + float(np.mean([inverse.progress for inverse in self.inverses]))

    def practise(self, ticks: int, rng: np.random.Generator) -> None:
        self._learn(*self._babble(ticks, rng))

    def predict(self, reading: float, *commands: float) -> float:
        """The next reading, given a command for each motor."""
        scaled = self.forward.estimate(self._scaled(reading), *commands)
        return float(self.middle + self.half_range * scaled)

    def commands_for(self, reading: float, goal: float) -> np.ndarray:
        """Many sets of commands make the same change. This is their mean, which shares the work among the motors."""
        point = self._scaled(reading), (goal - reading) / self.half_range
        return np.array([inverse.estimate(*point) for inverse in self.inverses])

    def reach(self, goal: float, ticks: int) -> np.ndarray:
        """Steer the sensor towards `goal`, and return its readings on the way."""
        readings = [self._move(0)]
        for _ in range(ticks):
            blind = np.isnan(readings[-1])
            readings.append(self._move(0 if blind else self.commands_for(readings[-1], goal)))
        return np.array(readings)

    def _babble(self, ticks: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        # Each command is held for two ticks, so that the models also see how a reading is kept where it is.
        commands = rng.uniform(-1, 1, (ticks, len(self.motors)))[np.arange(ticks) // 2]
        return commands, np.array([self._move(command) for command in commands])

    def _learn(self, commands: np.ndarray, readings: np.ndarray) -> None:
        scaled = [self._scaled(reading) for reading in readings]
        for before, command, after in zip(scaled[:-1], commands[1:], scaled[1:], strict=True):
            if np.isfinite(before + after):
                self.forward.learn((_cell(before), *map(_cell, command)), after)
                for inverse, part in zip(self.inverses, command, strict=True):
                    inverse.learn((_cell(before), _cell(after - before)), part)

    def _move(self, command: float | np.ndarray) -> float:
        return move_one(self.body, self.motors, command)[self.sensor]

    def _scaled(self, reading: float) -> float:
        return (reading - self.middle) / self.half_range


def motors_moving(body: Body, sensor: int, rng: np.random.Generator) -> list[int]:
    """Try each motor in turn. The search cannot tell, since its taboo allows one find for each sensor."""
    found = []
    for motor in range(len(body.motor_names)):
        commands = rng.uniform(-1, 1, SCAN_TICKS)
        readings = np.array([move_one(body, motor, command)[sensor] for command in commands])
        if all(coupling(commands, readings, rng, shuffles=count).significant for count in (99, SCAN_SHUFFLES)):
            found.append(motor)
    return found


def practise(skills: Sequence[Skill], bouts: int, rng: np.random.Generator) -> list[int]:
    """Share out short bouts of practice by learning progress. Returns which skill had each bout."""
    chosen = []
    for _ in range(bouts):
        chosen.append(choose([skill.progress for skill in skills], rng))
        skills[chosen[-1]].practise(BOUT_TICKS, rng)
    return chosen


def _cell(value: float) -> int:
    """Cells cover -1..1, and the end ones take whatever lies beyond."""
    return min(max(int((value + 1) / 2 * CELLS), 0), CELLS - 1)
