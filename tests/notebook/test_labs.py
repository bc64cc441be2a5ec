"""The lab notebooks and the commands, in a Jupyter kernel."""

import re
import subprocess
import sys
from importlib.metadata import version

import nbformat
import pytest
from nbclient import NotebookClient

from support import ROOT


def executed(name, folder, *more_cells):
    """What it printed, and how many pictures and animations it showed."""
    notebook = nbformat.read(ROOT / "examples" / name, 4)
    notebook.cells += map(nbformat.v4.new_code_cell, more_cells)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    return "".join(output.get("text", "") for output in outputs), kinds.count("image/png"), kinds.count("text/html")


def test_the_ravq_lab_and_commands_in_a_notebook(tmp_path):
    commands = "%run -m ravqbot sim --teach 100 --drive 0 --out run", "%run -m ravqbot sim --world nowhere"
    printed, *shown = executed("lab1_ravq.ipynb", tmp_path, *commands)
    models = [int(count) for count in re.findall(r"(\d+) models", printed)]
    assert shown == [2, 1] and "laps: 1, collisions: 0" in printed and models[0] > models[2] > models[-1]
    assert (tmp_path / "run/model.rvq").exists() and "There is no world 'nowhere'" in printed


@pytest.mark.long
def test_the_neural_gas_lab(tmp_path):
    printed, *shown = executed("lab2_neural_gas.ipynb", tmp_path)
    units = [int(count) for count in re.findall(r"(\d+) units", printed)]
    assert shown == [3, 0] and units[0] < units[1] < units[2] < 100


@pytest.mark.long
def test_the_forgetting_lab(tmp_path):
    printed, *shown = executed("lab3_forgetting.ipynb", tmp_path)
    without, governed = map(int, re.findall(r"collisions: (\d+)", printed))
    newest, fair, ours = map(int, re.findall(r"(\d+) collisions", printed))
    assert shown == [2, 0] and without > governed == 0 and newest > fair == ours == 0


def test_importing_loads_nothing_heavy():
    code = "import sys, ravqbot; print({'numpy', 'pydantic', 'click'} & set(sys.modules), ravqbot.__version__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["set()", version("ravqbot")]
