from pathlib import Path

import pytest

from fixtures import plain_host
from fixtures.command import BUILD, Wheelfix
from fixtures.environment import Environment, make_environment

pytest.register_assert_rewrite("tests.e2e.finding_parts", "tests.e2e.installed")


def pytest_configure(config: pytest.Config) -> None:
    """The tests of real wheels use the machine as it is. Workers inherit the namespace."""
    if "not real" in config.option.markexpr and not hasattr(config, "workerinput"):
        try:
            plain_host.enter()
        except OSError as error:
            message = f"this machine's libraries cannot be hidden, and may fail some tests: {error}"
            config.issue_config_time_warning(pytest.PytestWarning(message), stacklevel=1)


@pytest.fixture(scope="session")
def build() -> Path:
    """The build folder under test."""
    return BUILD


@pytest.fixture
def wheelfix(tmp_path: Path) -> Wheelfix:
    """Runs wheelfix in `tmp_path`, so repaired wheels go to `tmp_path / "wheelhouse"`."""
    return Wheelfix(tmp_path)


@pytest.fixture
def split_env(tmp_path: Path) -> Environment:
    """An empty environment whose lib and lib64 are separate folders."""
    return make_environment(tmp_path / "split", split=True)


@pytest.fixture
def plain_env(tmp_path: Path) -> Environment:
    """An empty environment with one site folder."""
    return make_environment(tmp_path / "plain")
