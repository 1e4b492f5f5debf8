from pathlib import Path

import pytest

from fixtures.command import Wheelfix
from tests.e2e.stage import Stage


@pytest.fixture
def stage(tmp_path: Path, wheelfix: Wheelfix) -> Stage:
    return Stage(tmp_path, wheelfix)
