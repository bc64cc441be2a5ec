"""Compile the files that a board needs, and no others."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

import mpy_cross

from ravqbot import upgrade
from ravqbot.compiler.boardconfig import board_config
from ravqbot.compiler.linker import PACKAGES, for_board, link, sources
from ravqbot.compiler.parts import built_in_sources
from ravqbot.compiler.specialise import specialise
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.hardware import CHIPS, Chip
from ravqbot.learner import Model, encode, parts
from ravqbot.robot import Robot
from ravqbot_shared.config import BoardConfig, Plan
from ravqbot_shared.formats import FOLDER, PAGE_FILE, PARTS_FOLDER, RELEASE_FILE, WIFI_FILE

Files = dict[str, bytes]
Builds = Mapping[str, Robot]  # by the suffix of their files: the robot as each skill needs it

CODE_MODULE, SKILLS_MODULE, WIFI_MODULE = "ravqbot_code", "ravqbot_skills", "ravqbot_wifi"
EXTRAS_MODULE, STOP_MODULE, JOURNAL_MODULE = "ravqbot_extras", "ravqbot_stop", "ravqbot_journal"
# What is asked of those modules by name: by `load_class`, by main.py, and from the REPL.
EXPORTED = (
    *(
        "Imitator",
        "IcoAvoider",
        "Search",
        "main",
        "manage",
        "serve",
        "Extras",
        "Journal",
        "attach_driver",
        "load_part",
        "raw_values",
    ),
    *("Block", "Loop", "Motors", "Pilot", "Senses", "load_kernels", "make_learner", "read_file", "scaler_of"),
)
KERNEL_PACKAGE = "ravqbot_kernels"
LIBRARY_PACKAGE = "ravqbot_learner"  # `flash` neither writes nor cleans this folder
ROBOT_FILE, SCRIPTS_FILE = f"{FOLDER}/robot.json", f"{FOLDER}/scripts.json"
SIGNATURE = b"# Written by ravqbot flash."  # how our main.py and boot.py begin
MAIN = SIGNATURE + b"\nfrom ravqbot_code import main\n\nmain()\n"
BOOT = b"""%s A soft reset can leave PWM running, so stop the motors first.
from machine import Pin

for number in %a:
    Pin(number, Pin.OUT, value=0)
"""
STOP_AT_BOOT = b"import ravqbot_stop\n"
STOP = b"""import json
from ravqbot_extras import load_part

part = json.loads(%a)
load_part(part).Motors(part["options"]).drive(0, 0)
"""


def firmware_files(
    robot: Robot, architecture: str, debug: bool = False, builds: Builds | None = None, wifi: bool = False
) -> Files:
    """The code and its configuration, by path on the board. With `debug`, tracebacks have files and lines."""
    files, loaded = Files(), []
    for build, each in (builds or {"": robot}).items():
        config, plan = checked_config(each, wifi), each.info.plan
        teacher = config["pilot"]["teacher"]
        if teacher["source"]:
            compile_source(teacher["source"], teacher["file"], architecture)  # its syntax may be CPython's alone
        loaded += [*_learner_modules(plan), f"ravqbot_shared.teachers.{teacher['kind']}"]
        loaded += ["ravqbot_shared.lines"] * each.follows_lines
        kernels = kernel_files(plan, parts(plan), architecture, KERNEL_PACKAGE + build)
        files |= {f"/lib/{path}": data for path, data in kernels.items()}
        files[config_file("plan", build)], files[config_file("info", build)] = encode(plan), each.info.encode()
        files[config_file("robot", build)] = json.dumps(config, separators=(",", ":"), ensure_ascii=False).encode()

    drivers = built_in_sources(robot.profile) | dict(robot.scripts)
    programs = {CODE_MODULE: [*loaded, "ravqbot_firmware.loop"], SKILLS_MODULE: ["ravqbot_firmware.manage"]}
    programs |= {JOURNAL_MODULE: ["ravqbot_firmware.journal"]}
    programs |= {WIFI_MODULE: ["ravqbot_firmware.drivers.radio"]} if wifi else {}
    programs |= {EXTRAS_MODULE: ["ravqbot_firmware.extras"]} if drivers else {}
    for name, roots in programs.items():
        texts = sources(roots) if debug else {}
        texts[f"{name}.py"] = f"from {roots[-1]} import *" if debug else link(roots, EXPORTED)
        for path, text in texts.items():
            files[f"/lib/{path[:-3]}.mpy"] = compile_source(text, path if debug else name, architecture, debug)
    for path, text in drivers.items():
        files[f"{PARTS_FOLDER}/{path[:-3]}.mpy"] = compile_source(for_board(text), path, architecture, True)
    if robot.scripts:  # so that a later `flash` need not be given the profile again
        files[SCRIPTS_FILE] = json.dumps(robot.scripts).encode()
    return files | _start_up_files(robot) | {RELEASE_FILE: upgrade.THIS_RELEASE.encode()}


def _start_up_files(robot: Robot) -> Files:
    motors = robot.profile.motors
    assert motors
    pins = [pin for pin in (motors.enable_pin, *motors.left.pins, *motors.right.pins) if pin is not None]
    files = {"/boot.py": BOOT % (SIGNATURE, pins), "/main.py": MAIN}
    if motors.driver:  # its chip goes on driving through a reset
        options = {"module": motors.driver.removesuffix(".py"), "options": motors.options}
        files[f"/lib/{STOP_MODULE}.py"] = STOP % json.dumps(options, ensure_ascii=False)
        files["/boot.py"] += STOP_AT_BOOT
    return files


def config_file(name: str, build: str) -> str:
    return f"{FOLDER}/{name}{build}.json"


def is_installed(path: str) -> bool:
    """Whether a file on a board is of a kind that only `flash` writes, and so may remove."""
    packages = "|".join([rf"/lib/{KERNEL_PACKAGE}\d*", PARTS_FOLDER, *(f"/lib/{name}" for name in PACKAGES)])
    modules = "|".join([WIFI_MODULE, EXTRAS_MODULE, STOP_MODULE])
    pattern = rf"({packages})/.*|/lib/({modules})\.m?py|{FOLDER}/(plan|info|robot)\d*\.json"
    return bool(re.fullmatch(pattern, path)) or path in (WIFI_FILE, PAGE_FILE, SCRIPTS_FILE)


def is_ours(program: bytes) -> bool:
    """Whether a main.py or boot.py is just as `flash` wrote it."""
    program = program.removesuffix(STOP_AT_BOOT)
    return program == MAIN or re.sub(rb"\[[\d, ]*\]", b"[]", program, count=1) == BOOT % (SIGNATURE, [])


def library_files(model: Model, architecture: str) -> Files:
    """A folder for `mpremote mip install`, by path: the model, its kernels, and the module that runs them."""
    files = code_files(model.plan, architecture, ["ravqbot_firmware.standalone"], "__init__")
    files["model.rvq"] = model.encode()
    index = {"version": version("ravqbot"), "urls": [[f"{LIBRARY_PACKAGE}/{path}", path] for path in files]}
    return files | {"package.json": json.dumps(index, indent=1).encode()}


def checked_config(robot: Robot, wifi: bool = False) -> BoardConfig:
    config = board_config(robot, wifi)
    check_fits(robot.info.plan, CHIPS[str(robot.profile.chip)])
    return config


def check_fits(plan: Plan, chip: Chip, copies: int = 1) -> None:
    if (needed := 4 * copies * plan["words"]) > chip.learner_kib << 10:
        raise UsageError(
            f"These settings need {needed >> 10} KiB of RAM, and an {chip.family} has {chip.learner_kib} KiB to spare. "
            "Lower governor.slots, network.hidden or max_models."
        )


def code_files(plan: Plan, architecture: str, modules: Iterable[str], name: str = CODE_MODULE) -> Files:
    """The plan's kernels; and as one module, its learner, its governor and `modules`."""
    code = compile_source(
        link([*_learner_modules(plan), *modules], EXPORTED if name == CODE_MODULE else None), name, architecture
    )
    return {f"{name}.mpy": code} | kernel_files(plan, parts(plan), architecture)


def _learner_modules(plan: Plan) -> list[str]:
    governor = [f"governors.{plan['governor']['kind']}"] if "governor" in plan else []
    return [f"ravqbot_shared.{module}" for module in (plan["learner"], *governor)]


def kernel_files(plan: Plan, names: Iterable[str], architecture: str, package: str = KERNEL_PACKAGE) -> Files:
    return {f"{package}/{name}.mpy": compile_source(specialise(plan, name), name, architecture) for name in names}


@cache
def compile_source(source: str, name: str, architecture: str, debug: bool = False) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source_file, compiled = Path(folder, "module.py"), Path(folder, "module.mpy")
        source_file.write_text(source, "utf-8")
        # -O3 leaves out line numbers, which would be those of the linked text.
        arguments = [
            f"-march={architecture}",
            "-O0" if debug else "-O3",
            "-s",
            name,
            "-o",
            str(compiled),
            str(source_file),
        ]
        messages = mpy_cross.run(*arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).communicate()[0]
        # The compiler can print an error and still exit with 0, so any message is a failure.
        if messages or not compiled.exists():
            detail = " ".join(messages.decode(errors="replace").replace(str(source_file), name).split()[4:])
            raise RavqbotError(f"MicroPython cannot compile {name} for {architecture}: {detail}. Simplify it.")
        return compiled.read_bytes()
