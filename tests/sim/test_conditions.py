"""The body's flaws, and the cleaning of its readings."""

import math

import numpy as np
import pytest

from ravqbot import RavqbotError
from ravqbot.hardware import load_profile, profile_toml
from ravqbot.offline.rows import cleaned
from ravqbot.sim.body import Body
from ravqbot.sim.conditions import IDEAL, TYPICAL, load_conditions
from ravqbot.sim.geometry import Nearby
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.sim.simulation import Simulation
from ravqbot.sim.wheels import Wheels
from ravqbot.worlds import World, load_world
from ravqbot_shared.records import DRIVE, FULL, NO_ECHO, TEACH
from support import FIXTURES
from support.robots import robot

LEFT, FRONT = 0, 2
PICO = load_profile("pico-5")


@pytest.fixture
def conditions(tmp_path):
    def write(text):
        (path := tmp_path / "conditions.toml").write_text(text)
        return path

    return write


def pings(conditions, angle_deg=0):
    body = Body(
        PICO,
        World(name="corner", start=(-2.08, -0.58, angle_deg), walls=[(0, -20, 0, 0), (0, 0, -20, 0)]),
        1,
        conditions,
    )
    return np.array([(body.ping(LEFT), body.ping(FRONT))[1] for _ in range(20000)])


def test_a_typical_sonar_loses_pings_invents_some_and_misses_slanting_walls():
    square = pings(TYPICAL)
    assert np.mean(square == NO_ECHO) == pytest.approx(0.02, abs=0.004)
    assert np.mean(square < 1800) == pytest.approx(0.009, abs=0.002) and square.min() < 100
    assert np.median(pings(TYPICAL, -50)) == NO_ECHO > np.median(pings(IDEAL, -50))


def test_cross_talk_gives_a_sonar_the_range_of_the_one_before(conditions):
    heard = pings(load_conditions(conditions("extends = 'ideal'\nCross_Talk = 0.1")))
    assert np.mean(heard < 1800) == pytest.approx(0.1, abs=0.01)
    assert np.median(heard[heard < 1800]) == pytest.approx(500, abs=5)


def test_typical_wheels_differ_by_seed_and_lag():
    gains, bands = np.transpose([wheel for seed in range(300) for wheel in TYPICAL.wheels(PICO, seed)])
    assert (gains.min(), gains.max(), bands.min(), bands.max()) == pytest.approx((0.94, 1.06, 0.13, 0.17), abs=0.002)
    assert TYPICAL.drawn(PICO, 5).wheels(PICO, 6) == TYPICAL.wheels(PICO, 5)
    wheels = Wheels(PICO, IDEAL.wheels(PICO, 1), 0.15, 0.1)
    assert sum(wheels.roll(FULL, 0, 1)[0] for _ in range(20)) == pytest.approx(0.3 * (2 - 0.15), abs=1e-4)


def test_the_robot_drives_alone_a_tenth_slower():
    def distance_m(mode):
        simulated = SimulatedRobot(robot(), World(name="open", start=(0, 0, 0), walls=[(-9, -9, -9, 9)]), None, TYPICAL)
        for _ in range(50):
            simulated.step(mode, (FULL, 0))
        return simulated.body.distance_m

    assert distance_m(DRIVE) / distance_m(TEACH) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("dropout = 2", "dropout is 2"), ("lag = 1", "lag is not a known"), ("extends = 'x'", "typical")],
)
def test_a_bad_file_of_conditions_is_refused_with_its_cause(conditions, text, cause):
    with pytest.raises(RavqbotError, match=cause):
        load_conditions(conditions(text))


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ([500, 510, 90, 90, 520, 530], [500, 510, 500, 500, 510, 530]),  # one false ping, seen in two steps
        ([500, 510, NO_ECHO, NO_ECHO, 505], [500, 510, 510, 510, 510]),
        ([500, 510, NO_ECHO, NO_ECHO, NO_ECHO], [500, 510, 510, 510, NO_ECHO]),
        ([900, 890, 300, 290, 270], [900, 890, 890, 290, 270]),
    ],
)
def test_a_jump_counts_once_a_second_ping_agrees(raw, expected):
    assert cleaned(robot().info, np.repeat(raw, 5).reshape(-1, 5))[:, FRONT].tolist() == expected


def test_false_pings_cost_little_distance_and_no_collision(conditions):
    def drive(share):
        for seed in range(2000, 2003):
            sim = Simulation(seed=seed, conditions=conditions(f"false_near = {share}"))
            sim.teach(1500)
            yield sim.drive(3000)

    clean, noisy = (list(drive(share)) for share in (0, 0.05))
    assert sum(o.distance_m for o in noisy) >= 0.9 * sum(o.distance_m for o in clean)
    assert not any(outcome.collisions for outcome in noisy)


@pytest.mark.parametrize("board", ["pico-5", "xrp"])
@pytest.mark.parametrize("steps", range(20, 30))
def test_an_obstacle_that_appears_suddenly_is_not_hit(board, steps):
    """At top speed, 15 cm ahead, in each phase of the sonars' round."""
    world = World(name="open", start=(0, 0, 0), walls=[(-9, -9, -9, 9)])
    simulated = SimulatedRobot(robot(board, seed=2000 + steps), world, None, TYPICAL)
    for _ in range(steps):
        simulated.step(TEACH, (FULL, 0))
    body = simulated.body
    ahead = complex(math.cos(body.pose[2]), math.sin(body.pose[2]))
    middle = complex(*body.pose[:2]) + ahead * (body.profile.body.radius_m + 0.15)
    body.walls = Nearby(
        [[end for side in (1j, -1j) for end in ((middle + side * ahead / 4).real, (middle + side * ahead / 4).imag)]], 9
    )
    for _ in range(20):
        simulated.step(TEACH, (FULL, 0))
    assert body.collisions == 0 and simulated.pilot.blocked_steps > 0


@pytest.mark.parametrize(
    ("board", "teacher", "world"), [("pico-5", "avoid", "office"), ("xrp", "line-follow", "clover")]
)
def test_leaving_out_far_walls_and_lines_changes_no_step(monkeypatch, board, teacher, world):
    def trail():
        simulated = SimulatedRobot(robot(board, teacher=teacher), load_world(world), None, TYPICAL)
        simulated.keeps_trail = True
        simulated.run(TEACH, 1500)
        return simulated.trail, simulated.model.state

    quick = trail()
    monkeypatch.setattr(Nearby, "at", lambda self, x, y: self._all)
    assert trail() == quick


def test_a_weak_wheel_causes_collisions_and_its_trim_cures_them(conditions, tmp_path):
    profile = load_profile("pico-3")
    motors = profile.motors.model_copy(update={"right": profile.motors.right.model_copy(update={"trim": 0.85})})
    (tmp_path / "trimmed.toml").write_bytes(profile_toml(profile.model_copy(update={"motors": motors})))

    def collisions(board):
        weak = conditions("extends = 'ideal'\nleft_gain = 0.85\nright_gain = 1")
        sims = [
            Simulation(board, FIXTURES / "worlds/furnished_flat.toml", seed=seed, conditions=weak)
            for seed in range(2000, 2004)
        ]
        return [sim.teach(1500).collisions + sim.drive(3000).collisions for sim in sims]

    # Even with equal wheels, a chair's leg now and then lies between two beams.
    assert sum(collisions("pico-3")) > 20 and max(collisions(tmp_path / "trimmed.toml")) <= 1
