"""Join firmware and shared modules into one, for a board.

On littlefs each import costs 20 ms, each module some RAM, and each use of a named constant a hash lookup.
So the modules are concatenated, imports first, and their whole-number constants written in. Nothing is
renamed: top-level names must be unique among the modules that are joined.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterable
from importlib.util import find_spec, resolve_name
from pathlib import Path

# The firmware cannot run here, so it is found without being imported.
PACKAGES = {name: Path(find_spec(name).origin).parent for name in ("ravqbot_shared", "ravqbot_firmware")}  # type: ignore[union-attr, arg-type]
# A built-in name is otherwise found only after a search of all the globals has failed.
PRELUDE = """from builtins import abs, len, max, min
def load_class(package, module, name):
    return globals()[name]
"""


def link(roots: Iterable[str]) -> str:
    """The source of `roots` and of all that they import. Parts that `load_class` finds must be among them."""
    linker = _Linker()
    for module in roots:
        linker.add(module)
    # Tables that only the host reads would take RAM all the same.
    mentions = Counter(re.findall(r"\w+", "\n".join(linker.definitions.values())))
    used = [source for name, source in linker.definitions.items() if not name.isupper() or mentions[name] > 1]
    return PRELUDE + "\n".join([*linker.imports, *used]) + "\n"


def _path(module: str) -> Path:
    package, *names = module.split(".")
    path = PACKAGES[package].joinpath(*names)
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


class _Linker:
    def __init__(self) -> None:
        self.imports: dict[str, None] = {}  # of MicroPython's own modules
        self.definitions: dict[str, str] = {}
        self.constants: dict[str, dict[str, int]] = {"ravqbot_shared": {}}  # for each module added

    def add(self, module: str) -> None:
        if module in self.constants:
            return
        path = _path(module)
        package = module if path.stem == "__init__" else module.rpartition(".")[0]
        known = self.constants[module] = {}
        inliner = _Inliner(known)
        for node in ast.parse(path.read_text("utf-8")).body:
            origin = (
                resolve_name("." * node.level + (node.module or ""), package)
                if isinstance(node, ast.ImportFrom)
                else ""
            )
            if isinstance(node, ast.ImportFrom) and origin.partition(".")[0] in PACKAGES:
                self._add_import(origin, [alias.name for alias in node.names], inliner)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self.imports[ast.unparse(node)] = None
            elif isinstance(node, ast.Assign | ast.AnnAssign | ast.FunctionDef | ast.ClassDef):
                self._define(module, inliner.visit(node), known)
            elif not isinstance(node, ast.Expr) and not ast.unparse(node).startswith("if TYPE_CHECKING:"):
                raise ValueError(f"{module}, line {node.lineno}: only imports and definitions can be linked")

    def _add_import(self, origin: str, names: list[str], inliner: "_Inliner") -> None:
        self.add(origin)
        for name in names:
            if name in self.constants[origin]:
                inliner.constants[name] = self.constants[origin][name]
            elif name.islower() and _path(origin).stem == "__init__" and _path(f"{origin}.{name}").exists():
                self.add(f"{origin}.{name}")
                inliner.modules[name] = self.constants[f"{origin}.{name}"]

    def _define(self, module: str, node: ast.stmt, constants: dict[str, int]) -> None:
        source = ast.unparse(node)
        name = getattr(node, "name", None) or source.split()[0].rstrip(":")
        if isinstance(node, ast.Assign) and all(map(_is_arithmetic, ast.walk(node.value))):
            constants[name] = eval(ast.unparse(node.value))  # nothing but whole numbers and operators
        elif self.definitions.setdefault(name, source) != source:
            raise ValueError(f"{module} defines {name}, as does another module")


def _is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int)
    return isinstance(node, ast.BinOp | ast.UnaryOp | ast.operator | ast.unaryop)


class _Inliner(ast.NodeTransformer):
    def __init__(self, constants: dict[str, int]) -> None:
        self.constants = constants
        self.modules: dict[str, dict[str, int]] = {}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._resolve(node.id, self.constants)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id in self.modules:
            return self._resolve(node.attr, self.modules[node.value.id])
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.Assign:
        self.generic_visit(node)
        if isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple):
            # `unparse` would add brackets, and then MicroPython would allocate a tuple.
            node.value = ast.Name(ast.unparse(node.value)[1:-1])
        return node

    @staticmethod
    def _resolve(name: str, constants: dict[str, int]) -> ast.expr:
        return ast.Constant(constants[name]) if name in constants else ast.Name(name)
