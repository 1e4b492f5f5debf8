"""What works already draws no alarm and no edit."""

import shutil

import pytest

from fixtures.tree import differences, sha256, snapshot
from tests.real import stacks
from tests.real.downloads import download

pytestmark = pytest.mark.real

IMPORTS = "import numpy, scipy.linalg, pandas, sklearn.cluster, numba, rasterio, PySide6.QtCore"
POPULAR = """
    aiohttp bcrypt cffi contourpy cryptography duckdb greenlet grpcio h5py kiwisolver lightgbm
    llvmlite lxml markupsafe matplotlib msgpack numba numpy opencv-python-headless orjson pandas
    pillow psutil psycopg2-binary pyarrow pydantic-core pyyaml pyzmq rasterio scikit-learn scipy
    shapely
"""


@pytest.fixture(params=[True, False], ids=["split", "plain"])
def environment(request, lab):
    environment = lab.environment(stacks.scientific(), split=request.param)
    environment.run(IMPORTS).succeeded()
    return environment


def test_a_working_environment_is_left_as_it_was(lab, environment):
    before = snapshot(environment.prefix)

    lab.wheelfix(environment.prefix, expect=0)

    assert differences(before, snapshot(environment.prefix)) == []


def test_check_is_brief_until_something_breaks(lab, environment):
    text = lab.wheelfix("check", environment.prefix, expect=0).text
    assert len(text.splitlines()) <= 15, text

    shutil.rmtree(environment.find("numpy.libs"))

    environment.run("import numpy").failed("cannot open shared object file")
    assert "openblas" in lab.wheelfix("check", environment.prefix, expect=1).stdout


def assert_copied_byte_for_byte(lab, wheel):
    report = lab.wheelfix("--json", wheel, expect=0)
    assert report.changes() == []
    assert sha256(lab.outputs(report)[0]) == sha256(wheel)


@pytest.mark.parametrize("project", POPULAR.split())
def test_a_wheel_without_cuda_comes_out_byte_for_byte(lab, project):
    assert_copied_byte_for_byte(lab, *download(project))


@pytest.mark.parametrize("platform", ["manylinux_2_28_aarch64", "musllinux_1_2_x86_64"])
def test_so_does_one_for_another_platform(lab, platform):
    assert_copied_byte_for_byte(lab, *download("numpy==2.4.6", f"--platform={platform}"))
