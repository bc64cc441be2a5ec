"""Write results without ever losing earlier ones."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from ravqbot.errors import RavqbotError, UsageError


@dataclass(frozen=True)
class Destination:
    out: Path | None = None
    force: bool = False

    def folder(self, command: str, names: Iterable[str]) -> Path:
        """Make the folder that is to receive `names`. With no `out`, it is a new one under runs/."""
        out = self.out or next(path for n in count(1) if not (path := Path("runs", f"{command}-{n}")).exists())
        for name in names:
            refuse_to_replace(out / name, self.force)
        out.mkdir(parents=True, exist_ok=True)
        return out


def unused_path(stem: str, suffix: str) -> Path:
    """In this folder. Whatever `stem` holds, it stays one name."""
    names = (re.sub(r"[^\w.-]", "_", stem) + f"-{number}" * (number > 1) + suffix for number in count(1))
    return next(path for path in map(Path, names) if not path.exists())


def refuse_to_replace(path: Path | None, force: bool) -> None:
    if path and path.exists() and not force:
        raise RavqbotError(f"{path} exists already. Choose another place, or add --force to replace it.")


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A stream whose contents appear at `path` only once they are complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        with partial.open("wb") as stream:
            yield stream
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with whole_file(path) as stream:
        stream.write(data)


def to_json(value: object, indent: int | None = None) -> str:
    """It also takes dataclasses, arrays and paths."""

    def plain(item: Any) -> Any:
        return vars(item) if is_dataclass(item) else item.tolist() if hasattr(item, "tolist") else str(item)

    return json.dumps(value, default=plain, indent=indent)


def as_path(given: object, wanted: str) -> Path:
    """A script's argument."""
    if not isinstance(given, str | os.PathLike):
        raise UsageError(f"Got {given!r:.40} in place of a path. Give {wanted}.")
    return Path(given)
