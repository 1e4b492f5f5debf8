"""torch 2 preloads NVIDIA's libraries from Python when its own paths fail, up to a point."""

import pytest

from tests.real import stacks
from tests.real.downloads import download, pick
from tests.real.lab import LOAD, MULTIPLY, extract, replacing

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def newest():
    return stacks.torch_newest()


def test_an_old_nvjitlink_on_the_library_path(lab, way):
    wheels = stacks.torch_2_5()
    (old,) = download("nvidia-nvjitlink-cu12==12.1.105")
    library = extract(old, "*/libnvJitLink.so.12", lab.folder / "old/libnvJitLink.so.12")
    shadowed = {"LD_LIBRARY_PATH": library.parent}
    environment = lab.environment(wheels, split=False)
    environment.run(MULTIPLY, env=shadowed).failed("undefined symbol: __nvJitLink")

    # A wheel cannot show what the library path will hold, so there the tag is asked for.
    options = ["--path-tag", "rpath"] if way == "wheel" else []
    lab.repair(way, environment, pick(wheels, "nvidia-cusparse-cu12"), *options, env=shadowed)

    assert environment.run(MULTIPLY, env=shadowed).succeeded() == "12.0"
    assert environment.run(MULTIPLY).succeeded() == "12.0"


def test_the_newest_torch(lab, way, newest):
    split = lab.environment(newest)
    library = "torch/lib/libtorch_global_deps.so"
    split.run(LOAD, split.find(library)).failed("cannot open shared object file")

    report = lab.repair(way, split, pick(newest, "torch"))

    environments = [split]
    if way == "wheel":
        environments.append(lab.environment(replacing(newest, lab.outputs(report)), split=False))
    for environment in environments:
        environment.run(LOAD, environment.find(library)).succeeded()
        assert environment.run(MULTIPLY).succeeded() == "12.0"


def test_a_working_newest_torch_raises_no_alarm(lab, newest):
    environment = lab.environment(newest, split=False)
    assert environment.run(MULTIPLY).succeeded() == "12.0"

    report = lab.wheelfix("check", environment.prefix, expect=0)

    assert len(report.text.splitlines()) <= 15, report.text
