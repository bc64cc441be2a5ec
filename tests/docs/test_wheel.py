"""The package as pip installs it, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile

import pytest

from ravqbot.data.log import load_log
from support import ROOT


@pytest.mark.long
def test_an_installed_wheel_is_whole_and_serves_the_teaching_page(tmp_path, open_tab):
    source, home = tmp_path / "source", tmp_path / "venv"
    folders = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["package-dir"]
    expected = set()
    for package, folder in folders.items():
        copy = shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        expected |= {f"{package}/{path.relative_to(copy).as_posix()}" for path in copy.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def pip(*arguments):
        subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], env=clean, check=True)

    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    shutil.rmtree(source)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert expected - set(archive.namelist()) == set()

    venv.create(home)
    pip("--python", home / "bin/python", "install", "--no-deps", wheel)
    # This lends it the dependencies. The checkout stays out of reach, since a lent folder's .pth files are not read.
    [packages] = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = [home / "bin/python", "-c", "import ravqbot; print(ravqbot.__file__)"]
    assert subprocess.check_output(where, cwd=tmp_path, env=clean, text=True).startswith(str(packages))

    command = [home / "bin/ravqbot", "teach", "--sim", "--no-browser", "--out", "lesson"]
    with subprocess.Popen(command, cwd=tmp_path, env=clean, stdout=subprocess.PIPE, text=True) as server:
        try:
            tab = open_tab(server.stdout.readline().strip())
            tab.click("#teach")
            tab.locator("#mode", has_text="Teaching").wait_for()
            tab.keyboard.down("w")
            tab.locator("#agreement", has_text="%").wait_for()
        finally:
            server.terminate()
    assert server.returncode == 0
    assert len(load_log(tmp_path / "lesson")) > 0
