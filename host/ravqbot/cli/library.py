"""`ravqbot library`"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ravqbot.cli.dispatch import Result
from ravqbot.compiler import bundle
from ravqbot.errors import UsageError, unknown
from ravqbot.files import Destination, write_whole
from ravqbot.hardware import ARCHITECTURES
from ravqbot.learner import SettingsChoice
from ravqbot.offline.stream import Learner
from ravqbot.robot import chosen_seed


@dataclass(frozen=True)
class Fresh:
    inputs: int = 2
    outputs: int = 1
    labels: str | None = None
    max_range: float | None = None
    target_range: tuple[float, float] | None = None
    settings: SettingsChoice = field(default_factory=SettingsChoice)
    seed: int | None = None


def run(path: Path | None, fresh: Fresh, arch: str, to: Destination) -> Result:
    if arch not in ARCHITECTURES.values():
        raise unknown("architecture", arch, ARCHITECTURES.values())
    if path and fresh != Fresh():
        raise UsageError("A model brings its own sizes, ranges and settings. Leave out those options, or the model.")
    files = bundle.library_files((Learner.load(path) if path else _learner(fresh)).model, arch)
    folder = to.folder("library", files)
    for name, data in files.items():
        write_whole(folder / name, data)
    index = folder / "package.json"
    return Result({"package": index}, [f"Wrote {folder}. To install it: mpremote mip install {index.as_posix()}"])


def _learner(fresh: Fresh) -> Learner:
    outputs = [label.strip() for label in fresh.labels.split(",")] if fresh.labels else fresh.outputs
    ranges: dict[str, Any] = {"max_range": fresh.max_range, "target_range": fresh.target_range}
    return Learner(fresh.inputs, outputs, settings=fresh.settings.load(), seed=chosen_seed(fresh.seed), **ranges)
