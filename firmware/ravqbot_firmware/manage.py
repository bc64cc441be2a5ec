"""Changes to the skills and their models. This is installed apart, as `ravqbot_skills`, and loaded when first needed.

No model is ever deleted: one that is given up is set aside, for `pull` to fetch.
"""

import json
import os
from typing import TYPE_CHECKING

import machine

from ravqbot_shared.config import Fault
from ravqbot_shared.formats import FOLDER, SKILLS_FILE, UNDO_SUFFIX, skill_stem
from ravqbot_shared.skills import edit

if TYPE_CHECKING:
    from .store import Store


def manage(store: "Store", verb: str, text: str) -> Fault:
    try:
        if verb == "forget":
            _give_up(store, store.stem, (".new", UNDO_SUFFIX))
            store.load_model()
            return "" if store.save_model() else "unsaved"
        return (_undo(store) if verb == "undo" else _change_skills(store, verb, text)) or store.model_fault
    except OSError:
        return "unsaved"


def _undo(store: "Store") -> Fault:
    if not store.can_undo:
        return "no-undo"
    earlier = store.stem + UNDO_SUFFIX
    _give_up(store, store.stem, (".new",))
    if os.stat(earlier)[6]:
        os.rename(earlier, store.stem + ".rvq")
    else:
        os.remove(earlier)
    store.load_model()
    return ""


def _change_skills(store: "Store", verb: str, text: str) -> Fault:
    skills = json.loads(store.skills)
    if fault := edit(skills, verb, text):
        return fault
    if store.learner.taught_steps[0] != store.saved_taught_steps and not store.save_model():
        return "unsaved"
    if verb == "remove":
        _give_up(store, skill_stem(int(text.split()[0])), (".new", UNDO_SUFFIX))
    listed = json.dumps(skills)
    with open(SKILLS_FILE + ".new", "w") as stream:
        stream.write(listed)
    os.rename(SKILLS_FILE + ".new", SKILLS_FILE)
    store.skills = listed
    if skills[0][1] != store.build:
        machine.soft_reset()  # only this frees an ESP32's room for other kernels
    store.load_model()
    return ""


def _give_up(store: "Store", stem: str, suffixes: tuple[str, ...]) -> None:
    """Remove the files with these suffixes, and set the model aside."""
    paths = [FOLDER + "/" + name for name in os.listdir(FOLDER)]
    for suffix in suffixes:
        if stem + suffix in paths:
            os.remove(stem + suffix)
    if stem + ".rvq" in paths:
        store.set_aside(stem + ".rvq")
