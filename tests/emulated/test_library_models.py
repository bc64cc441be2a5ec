"""What a script has trained goes on a board."""

import json
from pathlib import Path

import numpy as np
import pytest

from ravqbot import Simulation
from ravqbot.board import Repl
from ravqbot.connect import PortChoice, connect
from ravqbot.estimators import GovernedClassifier
from support import ROOT

pytestmark = pytest.mark.long


def test_a_network_trained_by_a_governor_of_ones_own_drives_a_board(ravqbot):
    port, sim = ("--port", "emu:pico.img"), Simulation(governor=ROOT / "examples/governor.py", seed=2000)
    sim.teach(1500)
    sim.model.save("model.rvq")
    ravqbot("model", "push", "model.rvq", *port)
    driven = json.loads(ravqbot("run", *port, "--teach", 5, "--drive", 60, "--json").stdout)["drive"]
    assert driven["distance_m"] > 0.5 and not driven["collisions"]
    ravqbot("pull", *port)
    assert json.loads(ravqbot("model", "show", "logs", "--json").stdout)["taught_steps"] == 1505
    ravqbot("verify", "logs")


def test_a_fitted_classifier_gives_the_same_labels_on_a_board(ravqbot):
    rows = np.random.default_rng(2000).normal(0, 10, (600, 3))
    fitted = GovernedClassifier().fit(rows, np.array([7, -2, 30])[rows.argmax(axis=1)])
    fitted.save("fitted.rvq")
    ravqbot("library", "fitted.rvq", "--out", "package")
    with connect(PortChoice("emu")) as link:
        repl = Repl(link)
        for target, name in json.loads(Path("package/package.json").read_text())["urls"]:
            repl.upload(f"/lib/{target}", Path("package", name).read_bytes())
        repl.run("import ravqbot_learner as learner")
        assert [repl.call("learner.predict", row) for row in rows[:20].tolist()] == fitted.predict(rows[:20]).tolist()
