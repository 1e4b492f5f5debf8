"""NVRTC opens its builtins by a versioned name, and some releases have no search path."""

import pytest

from fixtures.tree import differences, snapshot
from fixtures.wheels import PY3_TAG, make_wheel
from tests.real import stacks
from tests.real.downloads import download
from tests.real.lab import conda_like_prefix

pytestmark = pytest.mark.real

COMPILE = """
import sys
from ctypes import *
nvrtc, program, size = CDLL(sys.argv[1]), c_void_p(), c_size_t()
source = b'extern "C" __global__ void twice(float *x) { x[threadIdx.x] *= 2; }'
assert nvrtc.nvrtcCreateProgram(byref(program), source, b"twice.cu", 0, None, None) == 0
status = nvrtc.nvrtcCompileProgram(program, 0, None)
result = "PTX" if status == 0 else "ProgramLog"
getattr(nvrtc, f"nvrtcGet{result}Size")(program, byref(size))
text = create_string_buffer(size.value)
getattr(nvrtc, f"nvrtcGet{result}")(program, text)
print(text.value.decode())
sys.exit(status)
"""
KERNEL = ".entry twice"


@pytest.fixture(scope="module")
def misnamed_builtins():
    """NVRTC 11.1 under the names that torch 1.8.2 gave it."""
    folder = stacks.cuda_11_1_conda()
    return {name: folder / name for name in ("libnvrtc.so.11.1", "libnvrtc-builtins.so")}


def test_nvrtc_13_has_no_path_to_its_builtins(lab, way):
    wheels = download("nvidia-cuda-nvrtc==13.0.88")
    environment = lab.environment(wheels)
    nvrtc = "nvidia/cu13/lib/libnvrtc.so.13"
    environment.run(COMPILE, environment.find(nvrtc)).failed("open libnvrtc-builtins.so.13.0")

    lab.repair(way, environment, wheels)

    assert KERNEL in environment.run(COMPILE, environment.find(nvrtc)).succeeded()


def test_builtins_under_another_name(lab, way, misnamed_builtins):
    members = {f"jit/lib/{name}": path for name, path in misnamed_builtins.items()}
    wheel = make_wheel(lab.folder, "jit", members, tag=PY3_TAG)
    environment = lab.environment([wheel])
    nvrtc = environment.find("jit/lib/libnvrtc.so.11.1")
    environment.run(COMPILE, nvrtc).failed("open libnvrtc-builtins.so.11.1")

    report = lab.repair(way, environment, [wheel])

    assert KERNEL in environment.run(COMPILE, nvrtc).succeeded()
    if way == "wheel":
        assert lab.outputs(report)[0].stat().st_size - wheel.stat().st_size < 64 * 1024


def test_builtins_in_a_conda_prefix(lab, misnamed_builtins):
    folder = conda_like_prefix(lab.folder / "conda", misnamed_builtins)
    python = lab.environment([])
    before = snapshot(folder)
    python.run(COMPILE, folder / "libnvrtc.so.11.1").failed("open libnvrtc-builtins.so.11.1")
    lab.wheelfix(folder)
    assert differences(before, snapshot(folder)) == []

    lab.repair_in_place(folder, "--force")

    assert KERNEL in python.run(COMPILE, folder / "libnvrtc.so.11.1").succeeded()
    lab.wheelfix("undo", "--force", folder, expect=0)
    assert differences(before, snapshot(folder)) == []
