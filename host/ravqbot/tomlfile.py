"""Read the TOML files that users write, and turn what is wrong with one into a single clear message."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from ravqbot.errors import UsageError, unknown

MAX_BYTES = 4 << 20
MAX_PROBLEMS_SHOWN = 3
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){40}""")


class Section(BaseModel):
    """A TOML table. A misspelt key is an error, since ignoring it would silently keep a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _choice_in_any_case(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str):
            return value
        choices = _choices(cls.model_fields[str(info.field_name)].annotation)
        return next((choice for choice in choices if choice.lower() == value.lower()), value)


Checked = TypeVar("Checked", bound=BaseModel)


def locate(what: str, name: str | Path, folder: Path) -> Path:
    """The built-in file of that name in `folder`, or else the user's own file."""
    built_in = {path.stem: path for path in folder.glob("*.toml")}
    if str(name).lower() in built_in:
        return built_in[str(name).lower()]
    if Path(name).is_file():
        return Path(name)
    raise unknown(what, str(name), built_in, "; or give the path of a file")


def read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB. Is it the right file?")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if _LONG_KEY.search(text):  # tomllib's memory grows with the square of its parts
            raise ValueError("a dotted key has over 40 parts")
        return _lower_keys(tomllib.loads(text))
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{path} is not valid TOML: {str(error).partition('; use sys')[0]}. Correct that line."
        ) from None


def check(model: type[Checked], values: dict[str, Any], source: object) -> Checked:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [_describe(problem) for problem in error.errors() if problem["type"] != "default_factory_not_called"]
        raise UsageError(f"{source}: {'; '.join(problems[:MAX_PROBLEMS_SHOWN])}.") from None


def _choices(annotation: Any) -> list[str]:
    """The strings that a `Literal`, or a union with one, allows."""
    if isinstance(annotation, str):
        return [annotation]
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _lower_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_lower_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    lowered = {key.lower(): _lower_keys(item) for key, item in value.items()}
    if len(lowered) < len(value):
        raise UsageError(f"The keys {', '.join(value)} include two that differ only in case. Remove one.")
    return lowered


def _describe(problem: Any) -> str:
    # pydantic adds the member of a union that it tried to the location.
    parts = [part for part in problem["loc"] if not str(part).startswith(("constrained-", "literal["))]
    key = ".".join(f"#{part + 1}" if isinstance(part, int) else part for part in parts)
    if problem["type"] == "extra_forbidden":
        return f"{key} is not a known key; check its spelling and its section"
    if problem["type"] == "missing":
        return f"{key} is missing; add it"
    if problem["type"] == "value_error":
        return f"{key}{': ' if key else ''}{problem['ctx']['error']}"
    expected = problem["msg"].replace("Input should", "it should")
    return f"{key} is {problem['input']!r:.60}, but {expected[0].lower()}{expected[1:]}"
