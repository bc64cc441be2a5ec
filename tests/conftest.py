import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from ravqbot.cli import cli

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    """The folder that holds `data/` (real sonar recordings) and `expected/` (the original programs' results)."""
    folder = os.environ.get("RAVQBOT_TEST_DATA")
    if not folder:
        pytest.skip("RAVQBOT_TEST_DATA does not name the folder with the UCI data and expected results")
    return Path(folder)


@pytest.fixture
def ravqbot(tmp_path, monkeypatch):
    """Run a command in an empty folder, and check its exit status. Returns click's result."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(cli, [str(argument) for argument in arguments], input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_tab(browser):
    """Open a teaching page. It must raise no error, and ask nothing of any other address."""
    contexts, problems = [], []

    def visit(url, **options):
        contexts.append(browser.new_context(**options))
        tab = contexts[-1].new_page()
        tab.on("pageerror", problems.append)
        tab.on("request", lambda request: request.url == url or problems.append(request.url))
        tab.goto(url)
        return tab

    yield visit
    for context in contexts:
        context.close()
    assert problems == []


def pytest_addoption(parser):
    parser.addoption("--port", default="emu", help="The flashed board that tests/hil runs on; emu by default.")
    parser.addoption("--wheels", action="store_true", help="Let tests/hil turn a real robot's wheels. Lift it first.")
    parser.addoption("--no-skips", action="store_true", help="Fail a test that skips.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report
