"""cuDNN 8.3 to 8.7 open `libcuda.so` or `libnvrtc.so`, names that only a toolkit installs."""

import tempfile
from pathlib import Path

import pytest

from fixtures.driver import driver_functions, write_stub_driver
from fixtures.loader import run
from fixtures.wheels import PY3_TAG, make_wheel
from tests.real import stacks
from tests.real.downloads import download, pick
from tests.real.lab import conda_like_prefix, extract

pytestmark = pytest.mark.real

CONVOLUTION = """
import sys
from ctypes import *
assert CDLL(sys.argv[1]).cudnnCreateConvolutionDescriptor(byref(c_void_p())) == 0
print(open("/proc/self/maps").read())
"""
INFERENCE = ("libcudnn.so.8", "libcudnn_ops_infer.so.8", "libcudnn_cnn_infer.so.8")
NO_DRIVER = "libcuda.so: cannot open shared object file"
NO_NVRTC = "libnvrtc.so: cannot open shared object file"
HASHED_NVRTC = "libnvrtc-672ee683.so.11.2"


def make_judge(lab, environment, folder):
    """A function that creates a descriptor with the cuDNN in a folder, given only libcuda.so.1."""
    functions = driver_functions(folder / "libcudnn_cnn_infer.so.8")
    variables = {"LD_LIBRARY_PATH": write_stub_driver(lab.folder / "driver", functions)}
    return lambda folder: environment.run(CONVOLUTION, folder / "libcudnn.so.8", env=variables)


def fails_then_works(lab, way, wheels, *, repair, folder, error):
    """Returns the memory map of the process that worked."""
    environment = lab.environment(wheels)

    def installed():
        return environment.find(f"{folder}/libcudnn.so.8").parent

    judge = make_judge(lab, environment, installed())
    judge(installed()).failed(error)
    lab.repair(way, environment, [repair])
    return judge(installed()).succeeded()


@pytest.fixture(scope="module")
def cudnn_8_3():
    folder = stacks.cuda_11_1_conda()
    return {name: folder / name for name in (*INFERENCE, "libcublas.so.11", "libcublasLt.so.11")}


@pytest.fixture(scope="module")
def cudnn_8_3_wheel(cudnn_8_3, module_folder):
    members = {f"net/lib/{name}": path for name, path in cudnn_8_3.items()}
    return make_wheel(module_folder, "net", members, tag=PY3_TAG, level=1)


@pytest.fixture(scope="module")
def cudnn_8_7():
    return download("nvidia-cudnn-cu11==8.7.0.84")[0]


@pytest.fixture(scope="module")
def bundle_with_hashed_nvrtc(cudnn_8_7, module_folder):
    (nvrtc,) = pick(stacks.cuda_11_7(), "nvidia-cuda-nvrtc-cu11")
    with tempfile.TemporaryDirectory(dir=module_folder) as name:
        folder = Path(name)
        for library in INFERENCE:
            extract(cudnn_8_7, f"*/{library}", folder / library)
        extract(nvrtc, "*/libnvrtc-builtins.so.11.7", folder / "libnvrtc-builtins.so.11.7")
        hashed = extract(nvrtc, "*/libnvrtc.so.11.2", folder / HASHED_NVRTC)
        run(["patchelf", "--set-soname", HASHED_NVRTC, hashed]).succeeded()
        # At this depth cuDNN's own path leads to cuBLAS, so that only NVRTC is missing.
        members = {f"nvidia/bundle/lib/{path.name}": path for path in sorted(folder.iterdir())}
        options = {"tag": PY3_TAG, "purelib": True, "requires": ["nvidia-cublas-cu11"], "level": 1}
        return make_wheel(module_folder, "bundle", members, **options)


def test_cudnn_8_3_opens_the_unversioned_driver(lab, way, cudnn_8_3_wheel):
    wheel = cudnn_8_3_wheel
    fails_then_works(lab, way, [wheel], repair=wheel, folder="net/lib", error=NO_DRIVER)


def test_cudnn_8_3_in_a_conda_prefix(lab, cudnn_8_3):
    folder = conda_like_prefix(lab.folder / "conda", cudnn_8_3)
    judge = make_judge(lab, lab.environment([]), folder)
    judge(folder).failed(NO_DRIVER)

    lab.repair_in_place(folder, "--force")

    assert "libcudnn_cnn_infer" in judge(folder).succeeded()


def test_cudnn_8_5_opens_the_unversioned_driver(lab, way):
    wheels = pick(stacks.cuda_11_7(), "nvidia-cudnn-cu11", "nvidia-cublas-cu11")
    fails_then_works(lab, way, wheels, repair=wheels[0], folder="nvidia/cudnn/lib", error=NO_DRIVER)


def test_cudnn_8_7_opens_nvrtc_from_nvidias_wheel(lab, way, cudnn_8_7):
    wheels = [cudnn_8_7, *pick(stacks.cuda_11_7(), "nvidia-cublas-cu11", "nvidia-cuda-nvrtc-cu11")]

    maps = fails_then_works(
        lab, way, wheels, repair=cudnn_8_7, folder="nvidia/cudnn/lib", error=NO_NVRTC
    )

    assert "nvidia/cuda_nvrtc/lib/libnvrtc.so.11.2" in maps


def test_cudnn_8_7_opens_nvrtc_under_a_hashed_name(lab, way, bundle_with_hashed_nvrtc):
    wheels = [bundle_with_hashed_nvrtc, *pick(stacks.cuda_11_7(), "nvidia-cublas-cu11")]

    maps = fails_then_works(
        lab, way, wheels, repair=wheels[0], folder="nvidia/bundle/lib", error=NO_NVRTC
    )

    assert HASHED_NVRTC in maps
