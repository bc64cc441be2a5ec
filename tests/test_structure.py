"""The import rules between firmware, shared and host."""

import ast
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ON_BOTH = {"array", "binascii", "struct"}
ONLY_ON_BOARDS = {
    "deflate",
    "errno",
    "gc",
    "io",
    "json",
    "machine",
    "math",
    "micropython",
    "os",
    "random",
    "select",
    "sys",
    "time",
}


def imports(folder):
    """Each file's absolute imports, leaving out those that only annotations need."""
    for path in (ROOT / folder).rglob("*.py"):
        tree = ast.parse(path.read_text("utf-8"))
        tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING:")]
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.partition(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield path, node.module.partition(".")[0]


def test_shared_imports_only_what_both_pythons_have():
    assert {name for _, name in imports("shared")} <= ON_BOTH


def test_the_firmware_imports_only_micropython_and_shared():
    allowed = ON_BOTH | ONLY_ON_BOARDS | {"ravqbot_shared", "ravqbot_code"}
    # The kernels' __init__ is read as a template, and never reaches a board.
    found = {name for path, name in imports("firmware") if path.parts[-2:] != ("kernels", "__init__.py")}
    assert "machine" in found and found <= allowed


def test_the_host_reads_the_firmware_as_text_and_never_runs_it():
    assert [path for path, name in imports("host") if name == "ravqbot_firmware"] == []
    assert not [name for name in sys.modules if name.startswith("ravqbot_firmware.")]


@pytest.mark.parametrize("word", ["emu", "virtual", "rp2040py"])
def test_the_firmware_does_not_know_when_it_is_emulated(word):
    sources = [path for folder in ("firmware", "shared") for path in (ROOT / folder).rglob("*.py")]
    assert sources and not [path for path in sources if word in path.read_text("utf-8").lower()]
