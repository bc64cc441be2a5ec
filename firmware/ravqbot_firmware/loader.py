"""Load the viper kernels that the host compiled for this plan."""

from ravqbot_shared import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any


def load_kernels(plan: "dict[str, Any]", part: str, words: "Any") -> "Any":
    module = getattr(__import__("ravqbot_kernels." + part), part)
    module.memory = words
    return module
