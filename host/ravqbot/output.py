"""Write results without ever losing earlier ones."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from ravqbot.errors import RavqbotError


def output_folder(out: Path | None, command: str, names: Iterable[str], force: bool) -> Path:
    """Make the folder that is to receive `names`. With no `out`, it is a new one under runs/."""
    if out is None:
        out = next(path for number in count(1) if not (path := Path("runs", f"{command}-{number}")).exists())
    for name in names:
        refuse_to_replace(out / name, force)
    out.mkdir(parents=True, exist_ok=True)
    return out


def refuse_to_replace(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise RavqbotError(f"{path} exists already. Choose another place, or add --force to replace it.")


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A stream whose contents appear at `path` only once they are complete."""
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
