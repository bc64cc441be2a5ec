"""Read the user's own MicroPython files: a teacher, drivers and a hook. Nothing here runs them."""

import ast
from collections.abc import Iterator
from pathlib import Path

from ravqbot.errors import RavqbotError, UsageError
from ravqbot.hardware import Profile

MAX_TEACHER_BYTES = 16384  # the most that a board can compile
MAX_FILE_BYTES, MAX_FILES = 65536, 32


def read_teacher(path: Path) -> str:
    if not _defines(source := _read(path, MAX_TEACHER_BYTES), "teach"):
        raise RavqbotError(f"{path} has no function `teach`. Add `def teach(ranges):`, returning (forward, turn).")
    return source


def read_parts(profile: Profile, folder: Path) -> dict[str, str]:
    """By file name: the drivers and the hook, and all that they import from `folder` or from its lib/."""
    needs = [(profile.hook, "step"), (profile.motors and profile.motors.driver, "Motors")]
    waiting, found = {}, dict[str, str]()
    for file, name in needs + [(sensors.driver, "Sensors") for sensors in profile.sensors]:
        if not file:
            continue
        waiting[file] = path = folder / file
        if not path.is_file():
            raise RavqbotError(f"{profile.name} names {file}, which is not in {folder}. Put it beside the profile.")
        if not _defines(_read(path, MAX_FILE_BYTES), name):
            raise RavqbotError(f"{path} does not define `{name}`. Add it, as in ravqbot's examples/drivers.")
    while waiting:
        file, path = waiting.popitem()
        found[file] = _read(path, MAX_FILE_BYTES)
        if len(found) > MAX_FILES:
            raise RavqbotError(f"The drivers of {profile.name} come to over {MAX_FILES} files. Use smaller libraries.")
        waiting |= {name: place for name, place in _libraries(found[file], folder) if name not in found}
    return found


def _libraries(source: str, folder: Path) -> Iterator[tuple[str, Path]]:
    """A package is taken whole. What is not found is taken to be on the board already."""
    for node in ast.walk(ast.parse(source)):
        modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        modules += [node.module] if isinstance(node, ast.ImportFrom) and node.module and not node.level else []
        for top in (module.partition(".")[0] for module in modules):
            for root in (folder / "lib", folder):
                for path in (*root.glob(f"{top}.py"), *root.glob(f"{top}/**/*.py")):
                    yield path.relative_to(root).as_posix(), path


def _defines(source: str, name: str) -> bool:
    return any(getattr(node, "name", None) == name for node in ast.parse(source).body)


def _read(path: Path, max_bytes: int) -> str:
    if path.stat().st_size > max_bytes:
        raise UsageError(f"{path} is larger than {max_bytes} bytes, the most that a board can take. Shorten it.")
    try:
        source = path.read_text(encoding="utf-8-sig")
        ast.parse(source)
    except UnicodeDecodeError:
        raise RavqbotError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except SyntaxError as error:
        raise RavqbotError(f"{path}, line {error.lineno or 1}: {error.msg}. Correct that line.") from None
    return source
