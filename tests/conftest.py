import os
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared_data():
    """Other people's meshes and archives, which may not be shipped with Gyre."""
    folder = Path(os.environ.get("GYRE_TEST_DATA", CHECKOUT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no test data at {folder}; set GYRE_TEST_DATA")
    return folder.resolve()
