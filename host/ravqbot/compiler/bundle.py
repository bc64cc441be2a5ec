"""Compile the files that a board needs, and no others."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import mpy_cross

from ravqbot import upgrade
from ravqbot.compiler.boardconfig import Builds, board_config
from ravqbot.compiler.linker import PACKAGES, link, sources
from ravqbot.compiler.specialise import specialise
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.hardware import CHIPS, Chip
from ravqbot.learner import Model, encode, parts
from ravqbot.robot import Robot
from ravqbot_shared.config import BoardConfig, Plan
from ravqbot_shared.formats import FOLDER, PAGE_FILE, RELEASE_FILE, WIFI_FILE

Files = dict[str, bytes]

CODE_MODULE, SKILLS_MODULE, WIFI_MODULE = "ravqbot_code", "ravqbot_skills", "ravqbot_wifi"
# What is asked of those modules by name: by `load_class`, by main.py, and from the REPL.
EXPORTED = (
    *("Imitator", "IcoAvoider", "Teacher", "main", "manage", "serve"),
    *("Block", "Loop", "Motors", "Pilot", "Senses", "load_kernels", "make_learner", "read_file"),
)
KERNEL_PACKAGE = "ravqbot_kernels"
LIBRARY_PACKAGE = "ravqbot_learner"  # `flash` neither writes nor cleans this folder
ROBOT_FILE = f"{FOLDER}/robot.json"
SIGNATURE = b"# Written by ravqbot flash."  # how our main.py and boot.py begin
MAIN = SIGNATURE + b"\nfrom ravqbot_code import main\n\nmain()\n"
BOOT = b"""%s A soft reset can leave PWM running, so stop the motors first.
from machine import Pin

for number in %a:
    Pin(number, Pin.OUT, value=0)
"""


def firmware_files(
    robot: Robot, architecture: str, debug: bool = False, builds: Builds | None = None, wifi: bool = False
) -> Files:
    """The code and its configuration, by path on the board. With `debug`, tracebacks have files and lines."""
    builds = builds or {"": robot.info}
    config, files = checked_config(robot, builds, wifi), Files()
    motors, teacher = config["motors"], config["pilot"]["teacher"]
    if teacher["source"]:
        compile_source(teacher["source"], teacher["file"], architecture)  # its syntax may be CPython's alone
    learners = []
    for build, info in builds.items():
        plan = info.plan
        learners += _learner_modules(plan)
        kernels = kernel_files(plan, parts(plan), architecture, KERNEL_PACKAGE + build)
        files |= {f"/lib/{path}": data for path, data in kernels.items()}
        files |= {f"{FOLDER}/plan{build}.json": encode(plan), info_file(build): info.encode()}

    programs = {
        CODE_MODULE: [*learners, f"ravqbot_shared.teachers.{teacher['kind']}", "ravqbot_firmware.loop"],
        SKILLS_MODULE: ["ravqbot_firmware.manage"],
    } | ({WIFI_MODULE: ["ravqbot_firmware.drivers.radio"]} if wifi else {})
    for name, roots in programs.items():
        texts = sources(roots) if debug else {}
        texts[f"{name}.py"] = f"from {roots[-1]} import *" if debug else link(roots, EXPORTED)
        for path, text in texts.items():
            files[f"/lib/{path[:-3]}.mpy"] = compile_source(text, path if debug else name, architecture, debug)
    pins = motors["enable_pins"] + [pin for wheel in motors["wheels"] for pin in wheel["pins"]]
    return files | {
        ROBOT_FILE: json.dumps(config, separators=(",", ":"), ensure_ascii=False).encode(),
        RELEASE_FILE: upgrade.THIS_RELEASE.encode(),
        "/boot.py": BOOT % (SIGNATURE, pins),
        "/main.py": MAIN,
    }


def info_file(build: str) -> str:
    return f"{FOLDER}/info{build}.json"


def is_installed(path: str) -> bool:
    """Whether a file on a board is of a kind that only `flash` writes, and so may remove."""
    packages = "|".join([rf"{KERNEL_PACKAGE}\d*", *PACKAGES])
    pattern = rf"/lib/({packages})/.*|/lib/{WIFI_MODULE}\.mpy|{FOLDER}/(plan|info)\d*\.json"
    return bool(re.fullmatch(pattern, path)) or path in (WIFI_FILE, PAGE_FILE)


def is_ours(program: bytes) -> bool:
    """Whether a main.py or boot.py is just as `flash` wrote it."""
    return program == MAIN or re.sub(rb"\[[\d, ]*\]", b"[]", program, count=1) == BOOT % (SIGNATURE, [])


def library_files(model: Model, architecture: str) -> Files:
    """A folder for `mpremote mip install`, by path: the model, its kernels, and the module that runs them."""
    files = code_files(model.plan, architecture, ["ravqbot_firmware.standalone"], "__init__")
    files["model.rvq"] = model.encode()
    index = {"version": version("ravqbot"), "urls": [[f"{LIBRARY_PACKAGE}/{path}", path] for path in files]}
    return files | {"package.json": json.dumps(index, indent=1).encode()}


def checked_config(robot: Robot, builds: Builds | None = None, wifi: bool = False) -> BoardConfig:
    config = board_config(robot, builds, wifi)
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
