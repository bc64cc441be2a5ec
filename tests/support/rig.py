"""A flashed virtual robot for the tests, and ways to look inside it."""

from contextlib import contextmanager
from functools import cache

from ravqbot.board import Console
from ravqbot.compiler import bundle
from ravqbot.emulator import micropython
from ravqbot.emulator.chip import Rp2040
from ravqbot.emulator.devices import Devices
from ravqbot.emulator.imagefile import virtual_port
from ravqbot.emulator.port import VirtualPort
from ravqbot.emulator.prepared import mount, with_files
from ravqbot.sim.conditions import IDEAL
from ravqbot.worlds import load_world
from ravqbot_shared.formats import FOLDER, MODEL_FILE
from ravqbot_shared.records import IDLE
from support.robots import robot, taught_model


class Rig:
    def __init__(self, link):
        self.link = self.port = link
        self.robot = link.robot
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
def blank_flash():
    with virtual_port() as port:
        return port.robot.chip.flash


def flash_for(chosen, debug=False):
    return with_files(blank_flash(), bundle.firmware_files(chosen, "armv6m", debug))


@cache
def trained_flash():
    """The flash of a pico-5 whose model has been taught one lap."""
    return with_files(flash_for(robot()), {MODEL_FILE: taught_model().encode()})


@contextmanager
def rig(chosen=None, flash=None, world=None, conditions=IDEAL):
    """Switched on and idle: freshly flashed for `chosen`, or with the given `flash` contents."""
    chosen = chosen or robot()
    chip = Rp2040(micropython.obtain(), flash or flash_for(chosen))
    made = Rig(
        VirtualPort("emu", Devices(chip, chosen.profile, world or load_world("two-rooms"), 1, conditions), False)
    )
    made.console.attach()
    yield made


def heap_bytes(repl):
    repl.run(
        "import gc, json\ngc.collect()\nbefore = gc.mem_alloc()\nimport ravqbot_code as code\n"
        "config = json.loads(code.read_file('robot.json'))\n"
        "loop = code.Loop(config, code.Motors(config['motors']))\ndel config\ngc.collect()"
    )
    return repl.call("(lambda: gc.mem_alloc() - before)")
