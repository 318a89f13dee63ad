import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("VOXSCREEN_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("VOXSCREEN_CORPORA does not name the folder of real voices")
    return Path(folder).resolve()
