"""The teaching page's source, and the look and drawing code that it shares with the report."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

FOLDER = Path(__file__).parent


def render(template: Path, filters: Mapping[str, Callable[..., Any]] | None = None, **values: Any) -> bytes:
    """Jinja escapes every value, so names and labels stay text."""
    loader = FileSystemLoader([template.parent, FOLDER])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= filters or {}
    environment.globals["inline"] = lambda name: Markup(loader.get_source(environment, name)[0])
    return environment.get_template(template.name).render(values).encode(errors="replace")


def compact(page: bytes) -> bytes:
    """Less its indents and whole lines of comment, which a robot would be slow to send."""
    return re.sub(rb"\n(\s|// .*|/\* .*\*/$)*", b"\n", page, flags=re.M)
