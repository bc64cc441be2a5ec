from itertools import cycle

import pytest

from ravqbot.compiler import bundle
from ravqbot.learner.settings import PRESETS
from ravqbot.teachers import TEACHERS
from support.robots import robot


@pytest.mark.parametrize(
    "architecture",
    ["armv6m", *(pytest.param(name, marks=pytest.mark.long) for name in ("armv7emsp", "xtensawin", "rv32imc"))],
)
def test_the_firmware_compiles_without_a_message(architecture):
    presets = [None, *(path.stem for path in PRESETS.glob("*.toml"))]
    robots = [
        robot(preset=preset, teacher=teacher)
        for preset, teacher in zip(
            presets, cycle(name for name, kind in TEACHERS.items() if kind.module and not kind.on_lines)
        )
    ]
    robots += [robot(kit, teacher="line-follow") for kit in ("xrp", "picogo", "pololu-3pi")]
    robots.append(robot("pico-5", "governor.kind=reservoir"))
    robots.append(robot("pico-5", "governor.kind=fifo", "network.recurrent=true", "network.hidden=58"))
    for chosen in robots:
        files = bundle.firmware_files(chosen, architecture, wifi=chosen is robots[0])
        assert all(data.startswith(b"M\x06") for path, data in files.items() if path.endswith(".mpy"))
