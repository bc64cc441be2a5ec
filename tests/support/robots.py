"""Robots and models that many tests start from."""

from functools import cache

from ravqbot.hardware import load_profile
from ravqbot.learner import load_settings
from ravqbot.robot import Robot
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.worlds import load_world
from ravqbot_shared.records import TEACH


def robot(board="pico-5", *settings, teacher="", seed=1, preset=None):
    profile = load_profile(board) if isinstance(board, str) else board
    return Robot(profile, load_settings(preset, assignments=settings), str(teacher), seed)


@cache
def taught_model():
    simulation = SimulatedRobot(robot(), load_world("two-rooms"))
    simulation.run(TEACH, 1100)
    return simulation.model


@cache
def line_model(board):
    simulation = SimulatedRobot(robot(board, teacher="line-follow"), load_world("peanut"))
    simulation.run(TEACH, 1000)
    return simulation.model
