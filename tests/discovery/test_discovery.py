import json
from dataclasses import replace

import numpy as np
import pytest

from ravqbot.discovery.body import JointedBody
from ravqbot.discovery.information import coupling, equal_count_bins, plug_in_bits
from ravqbot.discovery.models import Skill, Table, choose, motors_moving, practise
from ravqbot.discovery.search import Genome, Method, search, trial
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.experiments import curiosity


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_bins_and_bits_match_pyentropy(test_data):
    cases = json.loads((test_data / "expected/mi_pyentropy.json").read_text())["cases"]
    assert len(cases) == 9
    for case in cases:
        motor, sensor, bins = np.array(case["motor"]), np.array(case["sensor"]), case["bins"]
        assert equal_count_bins(motor, bins).tolist() == case["motor_bin"]
        assert equal_count_bins(sensor, bins).tolist() == case["sensor_bin"]
        assert plug_in_bits(motor, sensor, bins) == pytest.approx(case["mi_plugin"], abs=1e-4)


def test_the_correction_removes_the_bias_and_keeps_the_signal(rng):
    streams = rng.normal(size=(1000, 2, 200))
    bits, accepted = np.mean([coupling(motor, noise, rng) for motor, noise in streams], axis=0)
    assert abs(bits) <= 0.005 and accepted <= 0.02
    assert np.mean([coupling(motor, motor + noise, rng).significant for motor, noise in streams]) >= 0.95


def test_ten_samples_in_ten_bins_cannot_tell_noise_from_coupling(rng):
    motor, noise = rng.normal(size=(2, 10))
    for sensor in noise, 2 * motor:
        assert plug_in_bits(motor, sensor, 10) == pytest.approx(np.log2(10), abs=1e-4)
        assert coupling(motor, sensor, rng, bins=10) == (pytest.approx(0), False)


def test_jitter_and_missing_readings_are_not_coupling(rng):
    motor = rng.normal(size=200)
    assert coupling(motor, 1e-8 * motor, rng) == (0, False)
    assert coupling(motor, np.full(200, np.nan), rng) == (0, False)
    assert coupling(motor, np.where(rng.random(200) < 0.5, motor, np.nan), rng).significant
    with pytest.raises(UsageError, match="1024"):
        equal_count_bins(np.zeros(1025), 4)


class SixMotors:
    """Sensor j < 6 is motor j, scaled to unit variance, plus noise. The other six are noise."""

    def __init__(self, seed):
        self.motor_names, self.sensor_names = list("abcdef"), list("ABCDEFGHIJKL")
        self.rng = np.random.default_rng(seed)
        self.noise = np.r_[0.1 + 0.06 * np.arange(6), np.ones(6)]

    def move(self, commands):
        readings = self.noise * self.rng.normal(size=12)
        readings[:6] += 3**0.5 * commands
        return readings


PAIRS_ONLY = Method(controllers=False)


def found(method, seed):
    return [(find.genome.motor, find.genome.sensor) for find in search(SixMotors(seed), method, seed)]


@pytest.mark.parametrize("seed", range(10))
def test_the_taboo_archive_collects_every_pair_and_no_other(seed):
    assert sorted(found(PAIRS_ONLY, seed)) == [(j, j) for j in range(6)]


def test_without_the_taboo_the_search_stays_on_its_best_pairs():
    distinct = [len(set(found(replace(PAIRS_ONLY, penalty_bits=0), seed))) for seed in range(10)]
    assert 1 <= np.mean(distinct) <= 2


def test_the_posts_estimator_archives_noise():
    entries = [pair for seed in range(5) for pair in found(PAIRS_ONLY.as_in_the_post(), seed)]
    assert len(entries) == 50
    assert np.mean([motor != sensor for motor, sensor in entries]) >= 0.8


def test_a_touch_pad_answers_only_in_the_right_posture(rng):
    body = JointedBody(8, seed=1)
    pad = body.sensor_names.index("touch_3")
    bent, straight = (Genome(3, pad, (0, 1), (0,) * 8 + (bias,)) for bias in (3, -3))
    assert trial(body, bent, Method(), rng) > 0.5
    assert trial(body, straight, Method(), rng) < 0.1


def test_a_controller_that_echoes_a_drifting_sensor_does_not_seem_to_move_it(rng):
    body = JointedBody(8, seed=1)
    drift = body.sensor_names.index("drift_1")
    echo = Genome(0, drift, (drift, drift), (1, 1, 0, 1, 1, 0, 1, 1, 0))
    assert np.count_nonzero([trial(body, echo, Method(), rng) for _ in range(30)]) <= 2


def test_practice_goes_to_what_can_be_learned():
    shares = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        tables, pattern = [Table(32) for _ in range(3)], rng.uniform(-1, 1, 32)
        picks = []
        for step in range(150 + 500):
            pick = step % 3 if step < 150 else choose([table.progress for table in tables], rng)
            cell = rng.integers(32)
            tables[pick].learn((cell,), (0, pattern[cell], rng.uniform(-1, 1))[pick])
            picks.append(pick)
        shares.append(picks[150:].count(1) / 500)
    assert np.mean(shares) >= 0.7


def test_a_practised_skill_predicts_and_reaches(rng):
    body = JointedBody(8, seed=1)
    skill, decoy = Skill(body, 2, 2, rng), Skill(body, 2, body.sensor_names.index("hiss_0"), rng)
    assert np.mean(practise([decoy, skill], 400, rng)) > 0.6
    assert skill.predict(0, 0.45) == pytest.approx(0.7 * 0.45, abs=0.1)
    for goal in -0.5, 0.1, 0.6:
        assert skill.reach(goal, 8)[-1] == pytest.approx(goal, abs=0.15)


def test_every_motor_that_moves_a_sensor_is_found(rng):
    body = JointedBody(8, seed=2000)
    found = [motors_moving(body, body.sensor_names.index(name), rng) for name in ("tilt", "angle_5", "drift_1")]
    assert found == [[0, 1], [5], []]


def test_a_silent_sensor_scores_nothing_and_makes_no_skill(rng):
    body = SixMotors(0)
    body.noise[0] = np.nan
    assert trial(body, Genome(0, 0, (0, 1), (1,) * 9), Method(), rng) == 0
    with pytest.raises(RavqbotError, match="A gave no changing reading"):
        Skill(body, 0, 0, rng)


@pytest.mark.parametrize("full", [False, pytest.param(True, marks=pytest.mark.long)])
def test_the_curiosity_experiment(tmp_path, full):
    results = json.loads(json.dumps(curiosity.run(tmp_path, full, seed=1)))
    assert results["corrected"]["real"] >= results["motors"] / 2 and results["corrected"]["false"] == 0
    assert results["post"]["false"] > results["post"]["real"]
    assert max(results["reach_error"].values()) < 0.1
    *singles, both = results["tilt"].values()
    assert len(singles) == 2
    for task in "predict, all move", "reach, far":
        assert 3 * both[task] < min(single[task] for single in singles)
    assert (tmp_path / "curiosity.png").stat().st_size
