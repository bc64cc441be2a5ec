"""Compile the files that a board needs, and no others."""

import json
import subprocess
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import mpy_cross

from ravqbot.board.linker import link
from ravqbot.board.repl import SIGNATURE
from ravqbot.board.specialise import specialise
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.model import Info, Model
from ravqbot.plan import Plan, encode, parts
from ravqbot.robot import Config
from ravqbot_shared.formats import FOLDER
from ravqbot_shared.selftest import known_answer

Files = dict[str, bytes]

CODE_MODULE = "ravqbot_code"
KERNEL_PACKAGE = "ravqbot_kernels"
MAIN = SIGNATURE + b"\nfrom ravqbot_code import main\n\nmain()\n"
BOOT = (
    SIGNATURE
    + b""" A soft reset can leave PWM running, so stop the motors first.
from machine import Pin

for number in %s:
    Pin(number, Pin.OUT, value=0)
"""
)
# What is left for the learner's memory on the smallest boards of each kind, beside the firmware.
MAX_MEMORY_BYTES = {"rp2040": 96 << 10, "rp2350": 256 << 10}
SMALLEST_MEMORY_BYTES = 40 << 10  # an ESP32's


def firmware_files(info: Info, config: Config, architecture: str) -> Files:
    """Everything that `flash` installs, by path on the board."""
    model, motors, teacher = Model.fresh(info), config["hardware"]["motors"], config["pilot"]["teacher"]
    check_fits(model.plan, config["hardware"]["chip"])
    if "source" in teacher:
        compile_source(teacher["source"], teacher["file"], architecture)  # its syntax may be CPython's alone
    config = config | {"known_answer": known_answer(model.learner())}
    modules = ["ravqbot_firmware.loop", f"ravqbot_shared.teachers.{teacher['kind']}"]
    pins = [pin for pin in (motors["enable_pin"], *motors["left"]["pins"], *motors["right"]["pins"]) if pin is not None]
    return {f"/lib/{path}": data for path, data in code_files(model.plan, architecture, modules).items()} | {
        f"{FOLDER}/plan.json": encode(model.plan),
        f"{FOLDER}/info.json": info.encode(),
        f"{FOLDER}/robot.json": json.dumps(config, separators=(",", ":"), ensure_ascii=False).encode(),
        "/boot.py": BOOT % str(pins).encode(),
        "/main.py": MAIN,
    }


def check_fits(plan: Plan, chip: str, copies: int = 1) -> None:
    needed, available = 4 * copies * plan["words"], MAX_MEMORY_BYTES.get(chip[:6], SMALLEST_MEMORY_BYTES)
    if needed > available:
        raise UsageError(
            f"These settings need {needed >> 10} KiB of RAM, and an {chip} has {available >> 10} KiB to spare. "
            "Lower governor.slots, network.hidden or max_models."
        )


def code_files(plan: Plan, architecture: str, modules: Iterable[str], name: str = CODE_MODULE) -> Files:
    """The plan's kernels; and as one module, its learner, its governor and `modules`."""
    modules = [*modules, f"ravqbot_shared.{plan['learner']}"]
    if "governor" in plan:
        modules.append(f"ravqbot_shared.governors.{plan['governor']['kind']}")
    code = compile_source(link(modules), name, architecture)
    return {f"{name}.mpy": code} | kernel_files(plan, parts(plan), architecture)


def kernel_files(plan: Plan, names: Iterable[str], architecture: str) -> Files:
    return {
        f"{KERNEL_PACKAGE}/{name}.mpy": compile_source(specialise(plan, name), name, architecture) for name in names
    }


@cache
def compile_source(source: str, name: str, architecture: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source_file, compiled = Path(folder, "module.py"), Path(folder, "module.mpy")
        source_file.write_text(source, "utf-8")
        # -O3 leaves out line numbers, which would be those of the linked text.
        arguments = [f"-march={architecture}", "-O3", "-s", name, "-o", str(compiled), str(source_file)]
        messages = mpy_cross.run(*arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).communicate()[0]
        # The compiler can print an error and still exit with 0, so any message is a failure.
        if messages or not compiled.exists():
            detail = " ".join(messages.decode(errors="replace").replace(str(source_file), name).split()[4:])
            raise RavqbotError(f"MicroPython cannot compile {name} for {architecture}: {detail}. Simplify it.")
        return compiled.read_bytes()
