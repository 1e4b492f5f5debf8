import os
import tempfile
from pathlib import Path

import pytest

from tests.real.lab import WAYS, Lab
from tests.real.slim_host import make_slim_host
from tests.real.verdicts import Verdicts


@pytest.fixture(scope="module")
def module_folder(tmp_path_factory):
    """Removed even after a failure, since these tests would otherwise fill a disk."""
    with tempfile.TemporaryDirectory(dir=tmp_path_factory.getbasetemp()) as folder:
        yield Path(folder)


@pytest.fixture
def lab(module_folder):
    cache = Path(os.environ.get("UV_CACHE_DIR") or module_folder / "uv")
    with tempfile.TemporaryDirectory(dir=module_folder) as folder:
        yield Lab(Path(folder), cache)


@pytest.fixture(params=WAYS)
def way(request):
    """Runs the test once with a repaired wheel, and once with a repair in place."""
    return request.param


@pytest.fixture
def verdicts(module_folder, subtests):
    with tempfile.TemporaryDirectory(dir=module_folder) as folder:
        yield Verdicts(Path(folder), make_slim_host(Path(folder, "host")), subtests)
