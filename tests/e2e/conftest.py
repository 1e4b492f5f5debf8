from pathlib import Path

import pytest

from fixtures.binaries import Module
from fixtures.command import Wheelfix
from fixtures.environment import Environment
from tests.e2e import installed
from tests.e2e.imported import Scene
from tests.e2e.samples import HASHED
from tests.e2e.stage import CUBLAS, LEAF, Stage, ext, under


@pytest.fixture
def stage(tmp_path: Path, wheelfix: Wheelfix) -> Stage:
    return Stage(tmp_path, wheelfix)


@pytest.fixture
def eventful(stage) -> Path:
    """A wheel that gets a change of every kind, a new member included."""
    module = Module("_ext", needs=[CUBLAS, "libleaf.so"])
    return stage.app(module, under("app", LEAF), purelib=True, requires=["nvidia-cublas-cu11"])


@pytest.fixture
def healthy(stage) -> Path:
    return stage.wheel("healthy", {"healthy/_ext.so": ext()})


@pytest.fixture
def curable(stage) -> Path:
    return stage.app(ext(LEAF), under("app/lib", LEAF))


@pytest.fixture
def hopeless(stage) -> Path:
    """With an error, a warning and a note."""
    module = Module("_ext", needs=[HASHED, "libabsent.so.1", "libcuda.so.1"])
    return stage.wheel("hopeless", {"hopeless/_ext.so": module})


@pytest.fixture
def damaged(stage) -> Path:
    wheel = stage.wheel("damaged", {"damaged.py": ""})
    wheel.write_bytes(wheel.read_bytes()[:-30])
    return wheel


@pytest.fixture(scope="module")
def wheels(tmp_path_factory) -> tuple[Path, Path]:
    folder = tmp_path_factory.mktemp("wheels")
    members = {"nvidia/cublas/lib/libcublas.so.11": installed.CUBLAS}
    return installed.example_wheel(folder), installed.nvidia_wheel(folder, "cublas", members)


@pytest.fixture
def broken(split_env, wheels) -> Environment:
    split_env.install(*wheels)
    split_env.run(installed.IMPORT).failed("libcublas.so.11")
    return split_env


@pytest.fixture
def scene(stage: Stage) -> Scene:
    return Scene(stage)
