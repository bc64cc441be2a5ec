"""A flashed virtual robot for the tests, and ways to look inside it."""

from contextlib import contextmanager
from functools import cache

from ravqbot.board.console import Console
from ravqbot.board.link import open_link
from ravqbot.emulator.prepared import install, mount, with_files
from ravqbot.profile import load_profile
from ravqbot.robot import Robot
from ravqbot.settings import load_settings
from ravqbot.sim.simulation import Simulation
from ravqbot.worlds import load_world
from ravqbot_shared.formats import FOLDER, MODEL_FILE
from ravqbot_shared.records import IDLE, TEACH


def robot(board="pico-5", *settings, teacher="", seed=1, preset=None):
    profile = load_profile(board) if isinstance(board, str) else board
    return Robot(profile, load_settings(preset, assignments=settings), str(teacher), seed)


@cache
def taught_model():
    simulation = Simulation(robot(), load_world("two-rooms"))
    simulation.run(TEACH, 1100)
    return simulation.model


class Rig:
    def __init__(self, link):
        self.link = link
        self.port = link.virtual
        self.robot = link.virtual.robot
        self.chip = self.robot.chip
        self.console = Console(link)
        self.request = self.console.request
        self.wait = link.wait

    @property
    def moving(self):
        return self.robot.wheel_duties() != (0, 0)

    def motor_pins_are_low(self):
        return not any(map(self.chip.duty, self.robot.motors.left.pins + self.robot.motors.right.pins))

    def finish(self):
        while (status := self.request("status")).mode != IDLE:
            self.wait(2)
        return status

    def copy_files(self, folder):
        """Read the logs and models straight from the flash chip, which is much quicker than `pull`."""
        filesystem = mount(self.chip.flash)
        for name in filesystem.listdir(FOLDER):
            with filesystem.open(f"{FOLDER}/{name}", "rb") as stream:
                if name.endswith((".rvlog", ".rvq")) and (data := stream.read()):
                    (folder / name).write_bytes(data)


@cache
def trained_flash():
    """The flash of a pico-5 whose model has been taught one lap."""
    with open_link("emu") as link:
        install(link, robot())
        return with_files(link.virtual.robot.chip.flash, {MODEL_FILE: taught_model().encode()})


@contextmanager
def rig(chosen=None, flash=None, world=None):
    """Switched on and idle: freshly flashed for `chosen`, or with the given `flash` contents."""
    chosen = chosen or robot()
    with open_link("emu", chosen.profile, world) as link:
        if flash:
            link.virtual.restart(flash)
        else:
            install(link, chosen)
        made = Rig(link)
        made.console.attach()
        yield made
