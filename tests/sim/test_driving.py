"""The simulator, the teachers and the guard."""

import io
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ravqbot.compiler.boardconfig import board_config
from ravqbot.errors import UsageError
from ravqbot.hardware import PROFILES, load_profile
from ravqbot.sim.body import Body
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.worlds import World, load_world
from ravqbot_shared import records
from ravqbot_shared.guard import Guard
from ravqbot_shared.records import DRIVE, FULL, NO_ECHO, TEACH, Block
from support.robots import robot, taught_model

WORLDS = ["two-rooms", "box", "cave", "cluttered", "office"]
FRONT = 2


def facing_a_wall(distance_m, angle_deg=0):
    return World(name="wall", start=(-distance_m, 0, angle_deg), walls=[(0, -20, 0, 20)])


def test_a_sonar_has_noise_dropouts_a_cone_and_a_glancing_limit():
    def pings(angle_deg):
        body = Body(load_profile("pico-5"), facing_a_wall(1.08, angle_deg), 1)
        return np.array([body.ping(FRONT) for _ in range(4000)])

    square = pings(0)
    heard = square[square != NO_ECHO]
    assert 8 < 4000 - len(heard) < 40
    assert (heard.mean(), heard.std()) == (pytest.approx(1000, abs=2), pytest.approx(20, abs=1))
    edge_of_cone_m = (1.08 - 0.08 * math.cos(math.radians(40))) / math.cos(math.radians(32.5))
    assert np.median(pings(40)) == pytest.approx(1000 * edge_of_cone_m, abs=3)
    assert (pings(64) == NO_ECHO).all()


def test_a_wall_stops_even_a_fast_robot_and_counts_once():
    body = Body(load_profile("pico-5"), facing_a_wall(0.5, 30), 1)
    for _ in range(3):
        body.move(2, 0)
    assert body.pose[0] <= -0.09 and (body.collisions, body.bumps) == (1, records.BUMP_RIGHT)


@pytest.mark.parametrize("board", sorted(path.stem for path in PROFILES.glob("*.toml")))
def test_every_profile_teaches_and_drives(board):
    chosen = robot(board)
    simulation = SimulatedRobot(chosen, load_world("two-rooms"))
    assert simulation.run(TEACH, 1500).distance_m > 12 and simulation.run(DRIVE, 500).distance_m > 3
    assert chosen.profile.chip is None or board_config(chosen)["motors"]["wheels"][0]["forward_duty"] > 0


@pytest.mark.parametrize("teacher", ["wall-follow", "wall-follow-right"])
def test_the_wall_follower_laps_on_either_side(teacher):
    world = load_world("two-rooms")
    if teacher.endswith("right"):
        world = world.model_copy(update={"start": (0.796, 2.211, -92)})
    outcome = SimulatedRobot(robot("pico-5", "guard.enabled=false", teacher=teacher), world).run(TEACH, 2400)
    assert (outcome.laps, outcome.collisions) == (2, 0)


@pytest.mark.parametrize("teacher", ["avoid", "wander"])
def test_the_other_teachers_roam_without_a_collision(teacher):
    outcome = SimulatedRobot(robot("pioneer", "guard.enabled=false", teacher=teacher), load_world("box")).run(
        TEACH, 3000
    )
    assert outcome.collisions == 0 and outcome.distance_m > 25


def test_with_the_guard_on_there_is_no_collision_in_100000_steps():
    for seed, name in enumerate(WORLDS, 1000):
        simulation = SimulatedRobot(robot(seed=seed), load_world(name))
        taught, driven = simulation.run(TEACH, 3000), simulation.run(DRIVE, 20000)
        print(name, driven.distance_m / driven.steps / (taught.distance_m / taught.steps))
        assert driven.collisions == 0, name
        assert driven.distance_m / driven.steps >= 0.7 * taught.distance_m / taught.steps, name


@pytest.mark.parametrize("guard, collides", [("true", False), ("false", True)])
def test_the_guard_saves_a_controller_that_only_goes_straight(tmp_path, guard, collides):
    (tmp_path / "reckless.py").write_text("def teach(ranges):\n    return 1, 0\n")
    chosen = robot("pico-5", f"guard.enabled={guard}", teacher=tmp_path / "reckless.py")
    outcome = SimulatedRobot(chosen, load_world("box")).run(TEACH, 5000)
    assert (outcome.collisions > 0, outcome.guard_steps > 0, outcome.distance_m > 50) == (
        collides,
        not collides,
        not collides,
    )


@given(st.lists(st.tuples(st.integers(-FULL, FULL), st.sampled_from([50, 3000, NO_ECHO])), max_size=40))
def test_the_guard_limits_speed_and_acceleration_and_never_advances_on_an_obstacle(steps):
    guard = Guard(robot("pico-5", "guard.max_speed_m_s=0.2").pilot_config()["guard"])
    for forward, front_mm in steps:
        before = guard.forward
        flags = guard.limit(*[[3000, 3000, front_mm, 3000, 3000]] * 2, forward, 0)
        assert abs(guard.forward) <= min(abs(forward), 85, (abs(before) if before * forward > 0 else 0) + 43)
        assert front_mm > 50 or guard.forward <= 0
        assert bool(flags) == (guard.forward != forward)


@pytest.mark.parametrize("board", ["kitronik-arp", "xrp"])
@pytest.mark.parametrize("seed", range(1000, 1003))
def test_a_one_sonar_kit_wanders_for_ten_minutes_without_staying_stuck(board, seed):
    simulation = SimulatedRobot(robot(board, seed=seed), load_world("two-rooms"))
    simulation.run(TEACH, 3000)
    assert min(simulation.run(DRIVE, 600).distance_m for _ in range(10)) > 2


def test_the_wikis_recovery_tries_each_way_until_the_robot_is_free():
    simulation = SimulatedRobot(robot("xrp", "guard.recovery=wiki"), facing_a_wall(0.2, 70))
    moves = []
    for _ in range(90):
        simulation.step(TEACH)
        if simulation.pilot.flags & records.RECOVERING:
            assert not simulation.pilot.flags & records.LEARNED
            moves.append(int(np.sign(simulation.pilot.guard.forward)))
    assert moves[0] == 1 and -1 in moves


def test_an_hour_of_log_fits_in_a_mebibyte_and_a_block_spans_under_20_s():
    simulation, stream = SimulatedRobot(robot(), load_world("box"), taught_model()), io.BytesIO()
    simulation.record(stream)
    simulation.run(DRIVE, 36000)
    poses_bytes = 36000 * 12  # only a simulation logs these
    assert len(stream.getvalue()) - poses_bytes <= 1 << 20
    assert all(Block(taught_model().learner(), period_ms).capacity * period_ms < 20000 for period_ms in (40, 200))


def test_the_guard_uses_a_forward_sonar_wherever_it_is_mounted():
    profile = load_profile("xrp")
    (sonar,) = profile.sonars
    on_a_mast = profile.model_copy(update={"sonars": [sonar.model_copy(update={"x_m": -0.05})]})
    assert Guard(robot(on_a_mast).pilot_config()["guard"]).limit([200], [200], FULL, 0) & records.BLOCKED
    backward = profile.model_copy(update={"sonars": [sonar.model_copy(update={"heading_deg": 180})]})
    with pytest.raises(UsageError, match="faces forward"):
        robot(backward).pilot_config()
