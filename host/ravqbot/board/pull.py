"""Download a board's logs and models, continuing where an earlier pull stopped."""

import os
from binascii import crc32
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from ravqbot.board.console import parse_skills
from ravqbot.board.repl import Repl
from ravqbot.board.skills import model_file, stored_skills
from ravqbot.errors import RavqbotError
from ravqbot.progress import Advance, progress
from ravqbot_shared.formats import FIRST_SKILLS, FOLDER
from ravqbot_shared.skills import is_name


@dataclass(frozen=True)
class Pulled:
    path: Path
    size_bytes: int
    copied_bytes: int
    state: Literal["new", "resumed", "unchanged"]
    deleted: bool


def pull(repl: Repl, folder: Path, delete: bool = False) -> list[Pulled]:
    """With `delete`, remove each log and old model from the board once its copy is checked and on disk."""
    sizes = {path: size for path, size in sorted(repl.sizes(FOLDER).items()) if path.endswith((".rvlog", ".rvq"))}
    skills = stored_skills(repl)
    # A skill goes by its name, and the one in use also by model.rvq. A robot that was never given names has only that.
    latest = [(model_file(skill), f"{skill[2]}.rvq") for skill in skills if is_name(skill[2])]
    latest = [*latest * (skills != parse_skills(FIRST_SKILLS)), (model_file(skills[0]), "model.rvq")]
    in_use = {model_file(skill) for skill in skills}
    others = [(path, PurePosixPath(path.replace("\\", "/")).name) for path in sizes if path not in in_use]
    wanted = [(remote, name) for remote, name in others + latest if remote in sizes]
    folder.mkdir(parents=True, exist_ok=True)
    results = []
    with progress("Pulling", sum(sizes[remote] for remote, _ in wanted)) as advance:
        for remote, name in wanted:
            size = sizes[remote]
            local, copied = _fetch(repl, remote, size, folder / name, advance) if size else (None, 0)
            if local and remote in in_use:
                local = _make_current(local, folder / name)
            deleted = delete and remote not in in_use
            if deleted:
                repl.remove([remote])
            # A power cut as a log is begun leaves an empty file, which is not worth a copy.
            if local:
                state: Any = "unchanged" if not copied else "new" if copied == size else "resumed"
                results.append(Pulled(local, size, copied, state, deleted))
    return results


def _fetch(repl: Repl, remote: str, size: int, wanted: Path, advance: Advance) -> tuple[Path, int]:
    """The local file that now equals the remote one, and how many bytes had to be copied."""
    whole = repl.checksum(remote)
    # The same name on another board, or on this one at another time, is a different file.
    names = (wanted.with_stem(f"{wanted.stem}_{number}") if number > 1 else wanted for number in count(1))
    for local in names:
        if not local.exists():
            break
        if local.stat().st_size == size and crc32(local.read_bytes()) == whole:
            advance(size)
            return local, 0

    partial = local.with_name(local.name + ".part")
    kept = partial.read_bytes() if partial.exists() else b""
    start = len(kept) if 0 < len(kept) <= size and repl.checksum(remote, len(kept)) == crc32(kept) else 0
    advance(start)
    with partial.open("ab" if start else "wb") as stream:
        for piece in repl.download(remote, start, size):
            stream.write(piece)
            stream.flush()
            advance(len(piece))
        os.fsync(stream.fileno())
    if crc32(partial.read_bytes()) != whole:
        raise RavqbotError(f"{partial} differs from the board's file. Nothing was deleted; pull again.")
    partial.replace(local)
    return local, max(1, size - start)


def _make_current(pulled: Path, current: Path) -> Path:
    """A skill's file is always the board's latest. One that was there before takes the new file's numbered name."""
    if pulled != current:
        parked = current.rename(current.with_suffix(".rvq.earlier"))
        pulled.rename(current)
        parked.rename(pulled)
    return current
