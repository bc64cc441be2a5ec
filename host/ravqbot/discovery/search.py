"""A genetic search for motors that move sensors. An archive keeps the finds, and makes them taboo."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ravqbot.discovery.body import Body, move_one
from ravqbot.discovery.information import coupling, plug_in_bits

WEIGHTS = 9
REDRAW_CHANCE = 0.1
WEIGHT_NOISE = 0.1
SAME_MOTOR_SHARE = 0.1  # of the penalty for the same sensor
DITHER = 0.4  # the random part of a command; the controller has the rest
REST_TICKS = 5


@dataclass(frozen=True)
class Method:
    samples: int = 200
    bins: int = 4
    corrected: bool = True
    penalty_bits: float = 2.0  # for each archived find on the same sensor; 2 bits is the most that 4 bins hold
    entry_bits: float = 0.5
    controllers: bool = True  # without them a genome is just a motor and a sensor
    population: int = 20
    generations: int = 100
    archive_every: int = 10

    def as_in_the_post(self) -> "Method":
        """The same search with the original's estimator, penalty and unconditional entry."""
        return replace(self, samples=10, bins=10, corrected=False, penalty_bits=1.0, entry_bits=-math.inf)


class Genome(NamedTuple):
    motor: int
    sensor: int
    inputs: tuple[int, ...] = ()  # the two sensors that the controller reads
    weights: tuple[float, ...] = ()

    def control(self, readings: np.ndarray) -> float:
        """The 2-2-1 network's output, in -1..1."""
        a, b = (0.0 if math.isnan(readings[i]) else float(readings[i]) for i in self.inputs)
        w = self.weights
        first, second = math.tanh(w[0] * a + w[1] * b + w[2]), math.tanh(w[3] * a + w[4] * b + w[5])
        return math.tanh(w[6] * first + w[7] * second + w[8])


class Find(NamedTuple):
    genome: Genome
    bits: float
    generation: int


def search(body: Body, method: Method, seed: int) -> list[Find]:
    """Evolve by tournaments of two with one elite. Returns the archive, in order of entry."""
    rng = np.random.default_rng(seed)
    archive: list[Find] = []
    bits: dict[Genome, float] = {}  # moving is the costly part, so an unchanged genome keeps its score

    def fitness(genome: Genome) -> float:
        if genome not in bits:
            bits[genome] = trial(body, genome, method, rng)
        taboo = sum(
            (find.genome.sensor == genome.sensor) + SAME_MOTOR_SHARE * (find.genome.motor == genome.motor)
            for find in archive
        )
        return bits[genome] - method.penalty_bits * taboo

    population = [_random_genome(body, method, rng) for _ in range(method.population)]
    for generation in range(1, method.generations + 1):
        best = max(population, key=fitness)
        if generation % method.archive_every == 0 and fitness(best) > method.entry_bits:
            del bits[best]  # the best of many trials was probably lucky, so it must pass a fresh one
            if fitness(best) > method.entry_bits:
                archive.append(Find(best, bits[best], generation))
        tournaments = rng.integers(len(population), size=(len(population) - 1, 2))
        parents = [max(population[a], population[b], key=fitness) for a, b in tournaments]
        # A parent that scores nothing has nothing to pass on, so a newcomer takes its child's place.
        population = [best] + [
            _mutated(parent, body, method, rng) if fitness(parent) > 0 else _random_genome(body, method, rng)
            for parent in parents
        ]
    return archive


def trial(body: Body, genome: Genome, method: Method, rng: np.random.Generator) -> float:
    """Run a genome from rest, and return the bits that its sensor carries about its motor; 0 for chance.

    The controller chooses the posture, and only the random dither around it is scored. A controller that
    merely echoed a drifting sensor would otherwise seem to move it.
    """
    for _ in range(REST_TICKS):
        readings = move_one(body, genome.motor, 0)
    dither = rng.uniform(-1, 1, method.samples)
    stream = [readings[genome.sensor]]
    for command in dither.tolist():
        if genome.weights:
            command = DITHER * command + (1 - DITHER) * genome.control(readings)
        readings = move_one(body, genome.motor, command)
        stream.append(readings[genome.sensor])
    if not method.corrected:
        return plug_in_bits(dither, np.array(stream[1:]), method.bins)
    found = coupling(dither, _surprise(np.array(stream)), rng, method.bins)
    return found.bits if found.significant else 0.0


def _surprise(stream: np.ndarray) -> np.ndarray:
    """Each reading, less what the one before predicts: a slow sensor's change, or a quick one's level."""
    before, after = stream[:-1], stream[1:]
    valid = np.isfinite(before + after)
    line = np.column_stack([before[valid], np.ones(valid.sum())])
    return after - np.linalg.lstsq(line, after[valid])[0][0] * before


def _random_genome(body: Body, method: Method, rng: np.random.Generator) -> Genome:
    motor = int(rng.integers(len(body.motor_names)))
    sensor, *inputs = rng.integers(len(body.sensor_names), size=3).tolist()
    if not method.controllers:
        return Genome(motor, sensor)
    return Genome(motor, sensor, tuple(inputs), tuple(rng.uniform(-1, 1, WEIGHTS).tolist()))


def _mutated(parent: Genome, body: Body, method: Method, rng: np.random.Generator) -> Genome:
    fresh = _random_genome(body, method, rng)
    motor, sensor, inputs = (fresh if rng.random() < REDRAW_CHANCE else parent for _ in range(3))
    weights = rng.normal(parent.weights, WEIGHT_NOISE)
    return Genome(motor.motor, sensor.sensor, inputs.inputs, tuple(weights.tolist()))
