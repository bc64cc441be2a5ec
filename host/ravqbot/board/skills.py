"""A board's skills: changing them through the console, and finding their files."""

from pathlib import Path

from ravqbot.board.console import Console, Status, parse_skills
from ravqbot.board.faults import WORDS
from ravqbot.board.repl import Repl
from ravqbot.errors import RavqbotError, UsageError, unknown
from ravqbot.learner import MALFORMED
from ravqbot.progress import warn
from ravqbot_shared.config import Skill
from ravqbot_shared.formats import FIRST_SKILLS, SKILLS_FILE, skill_stem
from ravqbot_shared.skills import find, is_name


def stored_skills(repl: Repl) -> list[Skill]:
    """The one in use comes first."""
    try:
        first, *others = parse_skills(repl.find(SKILLS_FILE) or FIRST_SKILLS)
    except MALFORMED:
        raise RavqbotError(
            f"The board's list of skills is damaged. Remove it with `mpremote rm :{SKILLS_FILE}`; `ravqbot pull` "
            "then fetches every model."
        ) from None
    return [first, *others]


def model_file(skill: Skill) -> str:
    return skill_stem(skill[0]) + ".rvq"


def name_of_file(path: Path) -> str | None:
    """The skill that a model's file is named after."""
    return path.stem if path.is_file() and is_name(path.stem) else None


def checked_name(name: str) -> str:
    if not (is_name(name) and name.isprintable()):
        raise UsageError(f"Got the name {name!r:.40}, but {WORDS['bad-name']}. Choose another.")
    return name


def named(skills: list[Skill], name: str) -> Skill:
    if skill := find(skills, name):
        return skill
    raise unknown("skill", name, [skill[2] for skill in skills])


def change(console: Console, verb: str, *words: object) -> Status:
    status = console.order(verb, *words)
    if status.fault.startswith("model-"):
        warn(f"Note: {status.message}.")
    elif status.message:
        raise RavqbotError(f"That was not done: {status.message}.")
    return status


def use(console: Console, name: str | None, may_start: bool = False) -> None:
    """With `may_start`, a name that the robot does not know begins a new skill."""
    if name is None:
        return
    skills = console.skills()
    if may_start and not find(skills, name):
        change(console, "skill", checked_name(name))
        warn(f"Started the new skill {name}.")
    elif (skill := named(skills, name)) != skills[0]:
        change(console, "skill", skill[2])
