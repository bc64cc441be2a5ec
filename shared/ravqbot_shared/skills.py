"""A robot's named models. The list begins with the one in use; docs/formats.md has its file."""

from .config import Skill, SkillFault

MAX_SKILLS = 8
MAX_NAME_BYTES = 24


def is_name(text: str) -> bool:
    """Whether it could also name a pulled file, and not be taken for `model.rvq` or one of its kin."""
    plain = all(char.isalpha() or char.isdigit() or char in " -_" or char > "\u00bf" for char in text)
    is_models = text.lower().replace("_", "-").split("-")[0] == "model"
    return plain and not is_models and text == text.strip() and 0 < len(text.encode()) <= MAX_NAME_BYTES


def find(skills: list[Skill], name: str) -> Skill | None:
    for skill in skills:
        if skill[2].lower() == name.lower():
            return skill
    return None


def edit(skills: list[Skill], verb: str, text: str) -> SkillFault:
    """Carry out `skill NAME`, `rename NUMBER NAME` or `remove NUMBER` on the list alone."""
    numbers = [str(skill[0]) for skill in skills]
    if verb == "skill":
        if not is_name(text):
            return "bad-name"
        chosen = find(skills, text)
        if chosen:
            skills.remove(chosen)
        elif len(skills) == MAX_SKILLS:
            return "too-many-skills"
        else:  # a board cannot compile, so a new skill has the settings of the one in use
            chosen = min([n for n in range(1, MAX_SKILLS + 1) if str(n) not in numbers]), skills[0][1], text
        skills.insert(0, chosen)
        return ""

    number, _, name = text.partition(" ")
    if number not in numbers:
        return "no-skill"
    index = numbers.index(number)
    if verb == "remove":
        if not index:
            return "skill-in-use"
        skills.pop(index)
    elif not is_name(name):
        return "bad-name"
    elif find(skills, name) not in (None, skills[index]):
        return "name-taken"
    else:
        skills[index] = skills[index][0], skills[index][1], name
    return ""
