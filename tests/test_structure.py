"""The import rules between firmware, shared and host, and among the host's layers."""

import ast
import re
import sys
from graphlib import TopologicalSorter

import pytest

from ravqbot.compiler.linker import for_board
from ravqbot.emulator.parts import COUNTERPARTS
from ravqbot.hardware.sensors import SENSOR_KINDS
from support import ROOT

ON_BOTH = {"array", "binascii", "io", "random", "struct"}
ONLY_ON_BOARDS = {
    "deflate",
    "uctypes",
    "errno",
    "gc",
    "hashlib",
    "io",
    "json",
    "machine",
    "math",
    "micropython",
    "network",
    "os",
    "random",
    "select",
    "socket",
    "sys",
    "time",
}


def imports(folder):
    """Each file's absolute imports, leaving out those that only annotations need."""
    for path in (ROOT / folder).rglob("*.py"):
        tree = ast.parse(for_board(path.read_text("utf-8")))
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.partition(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield path, node.module.partition(".")[0]


def test_shared_imports_only_what_both_pythons_have():
    assert {name for _, name in imports("shared")} <= ON_BOTH


def test_the_firmware_imports_only_micropython_and_shared():
    allowed = ON_BOTH | ONLY_ON_BOARDS | {"ravqbot_shared", "ravqbot_code"}
    found = {name for _, name in imports("firmware")}
    assert "machine" in found and found <= allowed


def test_the_host_reads_the_firmware_as_text_and_never_runs_it():
    assert [path for path, name in imports("host") if name == "ravqbot_firmware"] == []
    assert not [name for name in sys.modules if name.startswith("ravqbot_firmware.")]


@pytest.mark.parametrize("word", ["emu", "virtual", "rp2040py"])
def test_the_firmware_does_not_know_when_it_is_emulated(word):
    sources = [path for folder in ("firmware", "shared") for path in (ROOT / folder).rglob("*.py")]
    assert sources and not [path for path in sources if word in path.read_text("utf-8").lower()]


def host_imports():
    """For each of the host's modules, those that it imports, wherever and whyever."""
    paths = {
        ".".join(path.relative_to(ROOT / "host").with_suffix("").parts): path for path in ROOT.glob("host/**/*.py")
    }
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    graph = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{name} has a relative import"
                inner = [f"{node.module}.{alias.name}" for alias in node.names]
                graph[name] |= {module if module in paths else node.module for module in inner}
    return {name: found & paths.keys() for name, found in graph.items()}


def test_each_layer_imports_only_those_below_it():
    """The order is the one that the docs give."""
    section = (ROOT / "docs/architecture.md").read_text("utf-8").partition("## The host's layers")[2].partition("##")[0]
    rows = [line.split("|")[1] for line in section.splitlines() if line.startswith("| `")]
    order = re.findall(r"`(\w+)/?`", "".join(rows))
    layers = {}
    for name, imported in host_imports().items():
        if name not in ("ravqbot", "ravqbot.__main__"):
            layers.setdefault(name.split(".")[1], set()).update(
                module.partition(".")[2].split(".")[0] for module in imported
            )
    assert sorted(order) == sorted(layers)
    upward = {layer: imported - set(order[: order.index(layer) + 1]) for layer, imported in layers.items()}
    assert {layer: imported for layer, imported in upward.items() if imported} == {}


def test_no_modules_import_each_other_in_a_circle():
    assert len(list(TopologicalSorter(host_imports()).static_order())) > 100


def test_only_the_port_knows_the_emulator():
    importers = {name for name, imported in host_imports().items() if any(".emulator" in module for module in imported)}
    assert {name for name in importers if ".emulator" not in name} == {"ravqbot.connect", "ravqbot.cli.emulate"}


def test_a_kind_of_sensor_is_a_line_in_the_table_a_driver_and_a_counterpart():
    drivers = {kind.driver for kind in SENSOR_KINDS.values()} - {""}
    assert drivers == set(COUNTERPARTS) <= {path.stem for path in ROOT.glob("firmware/*/parts/*.py")}
    sources = [path for folder in ("host", "shared", "firmware") for path in (ROOT / folder).rglob("*.py")]
    for name, kind in SENSOR_KINDS.items():
        naming = {
            path.name for path in sources if any(f'"{word}"' in path.read_text("utf-8") for word in (name, kind.driver))
        }
        assert not kind.driver or naming == {"sensors.py"}, name
