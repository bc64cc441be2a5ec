"""What can be told about the docs without running their examples."""

import ast
import re
import tomllib
from urllib.parse import unquote

import click
import pytest

from ravqbot.cli import cli
from support.docs import PAGES, examples, name_of, parse, split, tokens

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def inline(page):
    return [child for token in tokens(page) for child in token.children or []]


def linked(page):
    targets = (child.attrs.get("href") or child.attrs.get("src") for child in inline(page))
    for target in targets:
        if target and not re.match(r"\w+:", target):
            path, _, anchor = unquote(target).partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    parts = tokens(page)
    headings = (parts[index + 1].content for index, token in enumerate(parts) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_resolves(page):
    broken = [(path, at) for path, at in linked(page) if not path.exists() or (at and at not in anchors(path))]
    assert broken == []


def test_every_page_can_be_reached_from_the_readme():
    reached = PAGES[:1]
    for page in reached:
        reached += {path for path, _ in linked(page) if path in PAGES and path not in reached}
    assert sorted(reached) == sorted(PAGES)


@each_page
def test_every_example_parses(page):
    for example in examples(page):
        if example.language == "python":
            ast.parse(example.text)
        elif example.language == "toml":
            tomllib.loads(example.text)
        elif example.language == "sh":
            for line in example.lines:
                if line.startswith("ravqbot "):
                    parse(split(line)[0])


@each_page
def test_a_command_in_a_sentence_exists_and_has_those_options(page):
    """Such a mention may be partial, and may have a placeholder in capitals."""
    for child in inline(page):
        words = child.content.split()
        if child.type == "code_inline" and words[:1] == ["ravqbot"] and "COMMAND" not in words:
            command = cli
            for word in words[1:]:
                if word.startswith("--"):
                    known = [name for each in command.params for name in each.opts + each.secondary_opts]
                    assert word in (*known, "--help"), child.content
                elif isinstance(command, click.Group):
                    command = command.commands[word]


@pytest.mark.parametrize("line", ["simm", "sim --tech 1", "sim --teach many", "report", "sim run1", "model shw"])
def test_a_wrong_command_does_not_parse(line):
    with pytest.raises((AssertionError, click.UsageError)):
        parse(line.split())
