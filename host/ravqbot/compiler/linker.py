"""Join firmware and shared modules into one, for a board.

On littlefs each import costs 20 ms, each module some RAM, and each use of a named constant a hash lookup.
So the modules are concatenated, imports first, and their constants written in. Top-level names
must be unique among the modules that are joined. Each distinct name also takes about 17 bytes of RAM, so the
private attributes of all classes share a few short ones, as do parameters and top-level names.
"""

import ast
import re
from collections import Counter
from collections.abc import Container, Iterable
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

# The firmware cannot run here, so it is found without being imported.
PACKAGES = {name: Path(find_spec(name).origin).parent for name in ("ravqbot_shared", "ravqbot_firmware")}  # type: ignore[union-attr, arg-type]
MAX_PARAMETERS = 6
CALLED_BY_USERS = ("ravqbot_firmware.standalone",)
# A built-in name is otherwise found only after a search of all the globals has failed.
PRELUDE = """from builtins import abs, len, max, min
def load_class(_0, _1, _2):
    return globals().get(_2) or globals()[_1]
"""
_ANNOTATIONS_ONLY = re.compile(
    r"^(from (typing|collections.abc|\S*\.config) import .*|if TYPE_CHECKING:(\n .*)+)", re.M
)


def link(roots: Iterable[str], exported: Container[str] | None = None) -> str:
    """The source of `roots` and of all that they import. Parts that `load_class` finds must be among them.

    If `exported` is given, no other function or class keeps its name.
    """
    linker = _Linker(roots)
    # Tables that only the host reads would take RAM all the same.
    mentions = Counter(re.findall(r"\w+", "\n".join(linker.definitions.values())))
    used = [source for name, source in linker.definitions.items() if not name.isupper() or mentions[name] > 1]
    text = "\n".join([*linker.imports, *used])
    hidden = [name for name in linker.definitions if exported is not None and name not in exported]
    hidden = [name for name in hidden if name not in linker.parts]
    for index, name in enumerate(hidden, MAX_PARAMETERS):
        text = re.sub(rf"(?<![.'\w])(?<!    def ){name}\b", f"_{index}", text)
    return PRELUDE + text + "\n"


def for_board(source: str) -> str:
    """Less the imports that only annotations need, which MicroPython ignores. The other lines keep their numbers."""
    return _ANNOTATIONS_ONLY.sub(lambda found: "\n" * found[0].count("\n"), source)


def sources(roots: Iterable[str]) -> dict[str, str]:
    """The same modules apart, by path."""
    return {name: for_board(path.read_text("utf-8")) for name, path in map(_locate, _Linker(roots).constants)}


def _locate(module: str) -> tuple[str, Path]:
    """A module's path on a board, and here."""
    folder, name = PACKAGES[module.partition(".")[0]].parent, module.replace(".", "/")
    name += "/__init__.py" if (folder / name).is_dir() else ".py"
    return name, folder / name


class _Linker:
    def __init__(self, roots: Iterable[str]) -> None:
        self.imports: dict[str, None] = {}  # of MicroPython's own modules
        self.definitions: dict[str, str] = {}
        self.parts: list[str] = []  # that `load_class` finds
        self.private: dict[str, dict[str, str]] = {}  # for each class, the short names of its private attributes
        self.constants: dict[str, dict[str, Any]] = {"ravqbot_shared": {}}  # for each module added
        for module in roots:
            self.add(module)

    def add(self, module: str) -> None:
        if module in self.constants:
            return
        path = _locate(module)[1]
        package = module if path.stem == "__init__" else module.rpartition(".")[0]
        known = self.constants[module] = {}
        for node in ast.parse(for_board(path.read_text("utf-8"))).body:
            origin = (
                resolve_name("." * node.level + (node.module or ""), package)
                if isinstance(node, ast.ImportFrom)
                else ""
            )
            if isinstance(node, ast.ImportFrom) and origin.partition(".")[0] in PACKAGES:
                self.add(origin)
                theirs = self.constants[origin]
                known |= {alias.name: theirs[alias.name] for alias in node.names if alias.name in theirs}
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self.imports[ast.unparse(node)] = None
            elif isinstance(node, ast.Assign | ast.AnnAssign | ast.FunctionDef | ast.ClassDef):
                self._define(module, node, known)
            elif not isinstance(node, ast.Expr):
                raise ValueError(f"{module}, line {node.lineno}: only imports and definitions can be linked")

    def _shorten(self, definition: ast.ClassDef) -> None:
        inherited = [self.private.get(ast.unparse(base), {}) for base in definition.bases]
        short = self.private[definition.name] = inherited[0] if inherited else {}
        for node in ast.walk(definition):
            field = "attr" if isinstance(node, ast.Attribute) else "name" if isinstance(node, ast.FunctionDef) else ""
            if re.fullmatch(r"_[a-z]\w*", name := getattr(node, field, "")):
                if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
                    raise ValueError(f"{definition.name}, line {node.lineno}: {name} is private to another object")
                setattr(node, field, short.setdefault(name, f"_{len(short)}"))

    def _define(self, module: str, node: ast.stmt, constants: dict[str, Any]) -> None:
        if isinstance(node, ast.ClassDef):
            if node.name in ("Governor", "Teacher"):  # skills may need several, so each takes its module's name
                node.name = module.rpartition(".")[2]
                self.parts.append(node.name)
            node.body = [each for each in node.body if not ast.unparse(each).endswith("raise NotImplementedError")]
            self._shorten(node)
        if module not in CALLED_BY_USERS:
            for function in [node, *getattr(node, "body", ())]:
                _shorten_parameters(function)
        node = _Inliner(constants).visit(node)
        source = ast.unparse(node)
        name = getattr(node, "name", None) or source.split()[0].rstrip(":")
        if isinstance(node, ast.Assign) and all(map(_is_constant, ast.walk(node.value))):
            constants[name] = eval(ast.unparse(node.value))  # nothing but literals and operators
        elif self.definitions.setdefault(name, source) != source:
            raise ValueError(f"{module} defines {name}, as does another module")


def _shorten_parameters(function: ast.AST) -> None:
    if isinstance(function, ast.FunctionDef):
        short = {each.arg: f"_{index}" for index, each in enumerate(function.args.args) if each.arg != "self"}
        assert len(function.args.args) <= MAX_PARAMETERS, f"{function.name} has too many parameters"
        for node in ast.walk(function):
            field = "arg" if isinstance(node, ast.arg) else "id"
            if (name := getattr(node, field, "")) in short:
                setattr(node, field, short[name])


def _is_constant(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | str | bytes)
    return isinstance(node, ast.BinOp | ast.UnaryOp | ast.operator | ast.unaryop | ast.Tuple | ast.Load)


class _Inliner(ast.NodeTransformer):
    def __init__(self, constants: dict[str, Any]) -> None:
        self.constants = constants

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(self.constants[node.id]) if node.id in self.constants else node

    def visit_Assign(self, node: ast.Assign) -> ast.Assign:
        self.generic_visit(node)
        if isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple):
            # `unparse` would add brackets, and then MicroPython would allocate a tuple.
            node.value = ast.Name(ast.unparse(node.value)[1:-1])
        return node
