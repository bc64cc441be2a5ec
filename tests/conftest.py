import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    """The folder that holds `data/` (real sonar recordings) and `expected/` (the original programs' results)."""
    folder = os.environ.get("RAVQBOT_TEST_DATA")
    if not folder:
        pytest.skip("RAVQBOT_TEST_DATA does not name the folder with the UCI data and expected results")
    return Path(folder)
