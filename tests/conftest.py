from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The reference data, which can't be shipped and so lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data isn't at ../shared/data")
    return folder
