"""Host tools for a robot that learns on its own microcontroller."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ravqbot.errors import RavqbotError

if TYPE_CHECKING:
    from ravqbot.learner.own_governor import Pool, Row
    from ravqbot.notebook.quantisers import NeuralGas, Ravq
    from ravqbot.notebook.run import Run, read_log
    from ravqbot.offline.stream import Learner
    from ravqbot.sim.simulation import Simulation

__all__ = ["Learner", "NeuralGas", "Pool", "Ravq", "RavqbotError", "Row", "Run", "Simulation", "read_log"]
_MODULES = {
    "Learner": "offline.stream",
    "NeuralGas": "notebook.quantisers",
    "Pool": "learner.own_governor",
    "Ravq": "notebook.quantisers",
    "Row": "learner.own_governor",
    "Run": "notebook.run",
    "Simulation": "sim.simulation",
    "read_log": "notebook.run",
}


def __getattr__(name: str) -> Any:
    # Every command imports this package, and most have no need to wait for numba.
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *_MODULES, "__version__"]
