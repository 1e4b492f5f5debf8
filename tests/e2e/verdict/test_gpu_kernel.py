"""What the kernel says of GPUs."""

import os

import pytest

from fixtures.binaries import Library
from fixtures.gpu_code import (
    fat_binary,
    holding,
    offload_bundle,
    write_nvidia_smi,
    write_versioned_driver,
)
from tests.e2e.imported import module
from tests.e2e.kernel import check_under, nvidia_module

COMPAT_NOTE = b'{"format":1,"CUDA version":"12.9","driver":[535,550,575]}'


def messages(scene, mounts, *options, env=None):
    """Of the errors and warnings."""
    report = check_under(mounts, scene.stage, scene.prefix, *options, env=env)
    return [each["message"] for each in report.findings() if each["severity"] != "note"]


@pytest.mark.parametrize(
    ("is_compat", "kernel", "card", "saying"),
    [
        (False, "575.57.08", "L4", None),
        (False, "575.51.03", "L4", "library is 575.57.08, and its kernel module is 575.51.03"),
        (True, "535.104.05", "L4", None),
        (True, "580.65.06", "L4", "575.57.08 does not work with kernel module 580.65.06"),
        (True, "535.104.05", "GeForce RTX 4090", "does not work on GeForce RTX 4090 (sm_89)"),
        (True, "575.57.08", "GeForce RTX 4090", None),
    ],
)
def test_the_library_and_the_kernel_module(scene, is_compat, kernel, card, saying):
    folder = write_versioned_driver(scene.stage.new_folder("driver"), "575.57.08")
    if is_compat:
        compat = holding(Library("libcuda.so.1"), COMPAT_NOTE, ".note.cuda.fwd_compatibility")
        compat.write(folder / "libcuda.so.575.57.08")
    write_nvidia_smi(folder, f"0, GPU-0, 8.9, {kernel}, {card}")
    env = {"LD_LIBRARY_PATH": folder, "PATH": f"{folder}:{os.environ['PATH']}"}
    mounts = nvidia_module(kernel)
    scene.add("cpu", {"cpu/m.so": module()})
    assert messages(scene, mounts, env=env) == []

    scene.add("p", {"p/m.so": holding(module(), fat_binary("sm_80"))})

    found = messages(scene, mounts, env=env)
    assert [saying in message for message in found] == [True] * bool(saying)
    assert messages(scene, mounts, "--driver", "575", env=env) == []


def test_an_amd_card(scene):
    properties = "gfx_target_version 100301\ndrm_render_minor 128\n"
    mounts = {
        "/sys/class": {"kfd/kfd/topology/nodes/1/properties": properties},
        "/dev": {"kfd": "", "dri/renderD128": ""},
    }
    scene.add("cuda", {"cuda/m.so": holding(module(), fat_binary("sm_80"))})
    scene.add("p", {"p/m.so": holding(module(), offload_bundle("gfx1030"), ".hip_fatbin")})

    assert messages(scene, mounts) == ["p has no GPU code that runs on gfx1031 (code for gfx1030)"]
    assert messages(scene, mounts, env={"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}) == []
