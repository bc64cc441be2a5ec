"""The pages of the documentation, and the examples on them."""

import re
import shlex
from dataclasses import dataclass

import click
from markdown_it import MarkdownIt

from ravqbot.cli import cli
from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@dataclass
class Example:
    language: str
    text: str
    output: str | None = None  # from a block marked `output` that follows it

    @property
    def file_name(self):
        """A block whose first line is a comment such as `# mine.toml` is a file for the reader to save."""
        named = re.match(r"# ([\w-]+\.(py|toml|yaml))\n", self.text)
        return named and named[1]

    @property
    def lines(self):
        lines = (re.sub(r"(^|\s)# .*", "", line).strip() for line in self.text.replace("\\\n", " ").splitlines())
        return [line for line in lines if line]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def examples(page):
    found = []
    for token in tokens(page):
        if token.type == "fence" and token.info == "output":
            found[-1].output = token.content
        elif token.type == "fence":
            is_shell = token.info in ("bash", "shell") or re.match(r"(ravqbot|pytest|make) ", token.content)
            found.append(Example("sh" if is_shell else token.info, token.content))
    return found


def split(line):
    """A ravqbot command's arguments, and the redirection or pipe that follows them."""
    command, rest = re.fullmatch(r"ravqbot\b(.*?)((?: (?:2?>|\||&&) .*)?)", line).groups()
    return shlex.split(command), rest


def parse(arguments):
    """The command's name, such as `model push`, and the value of each parameter. Files need not exist."""
    command, names = cli, []
    while True:
        context = click.Context(command, **cli.context_settings)
        given, rest, _ = command.make_parser(context).parse_args(list(arguments))
        if "help" in given or "version" in given:
            return " ".join(names), {}
        if not isinstance(command, click.Group):
            break
        assert rest and rest[0] in command.commands, f"there is no command {rest[:1]}"
        command, names, arguments = command.commands[rest[0]], [*names, rest[0]], rest[1:]
    assert not rest, f"too many arguments: {rest}"
    values = {}
    for parameter in command.params:
        value = given.get(parameter.name)
        value = value if isinstance(value, str | bool | list | tuple) else None  # click marks the absent in its own way
        assert value or not parameter.required, f"{parameter.name} is missing"
        if value is not None and not isinstance(parameter.type, click.Path):
            value = parameter.type_cast_value(context, value)
        values[parameter.name] = value
    return " ".join(names), values
