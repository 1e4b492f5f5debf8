"""GPU code against cards, and CUDA against drivers. tests/patcher/gpu/ has the rules of fit."""

import os
import sys
from pathlib import Path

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
from tests.e2e.stage import only, under

CODES = ("wrong-gpu", "driver-too-old", "driver-mismatch", "unchecked-gpu")
RTX_5090 = "0, GPU-0, 12.0, 580.65.06, NVIDIA GeForce RTX 5090"
L4 = "1, GPU-1, 8.9, 580.65.06, NVIDIA L4"

without_gpu = pytest.mark.skipif(
    any(Path(path).exists() for path in ("/proc/driver/nvidia", "/dev/dxg", "/dev/kfd")),
    reason="this machine's own GPU would be judged too",
)


def kernels(targets, *libraries, name="m", copies=1, **options):
    own = module(*libraries, name=name, rpath="$ORIGIN/../nvidia/lib")
    return holding(own, fat_binary(targets, **options) * copies)


def package(main, **others):
    """Its import loads `main`, and none of the others."""
    members = {f"p/{name}.so": binary for name, binary in others.items()}
    return {"p/__init__.py": "from . import m", "p/m.so": main, **members}


def runtime(major):
    return Library(f"libcudart.so.{major}", exports=["cuda"])


def add_runtime(scene, major):
    name = "nvidia-cuda-runtime" + {12: "-cu12", 13: ""}[major]
    scene.add(name, under("nvidia/lib", runtime(major)))


def told(scene, *options, target=None, env=None):
    """The code and severity of each finding about GPUs. The exit status must agree with them."""
    report = scene.stage.wheelfix("check", "--json", target or scene.prefix, *options, env=env)
    found = [(each["code"], each["severity"]) for each in report.findings()]
    found = [each for each in found if each[0] in CODES]
    assert report.code == any(severity == "error" for _, severity in found), report
    return found


def machine(scene, version, *cards, script=""):
    folder = write_versioned_driver(scene.stage.new_folder("driver"), version)
    write_nvidia_smi(folder, *cards, script=script)
    return {"LD_LIBRARY_PATH": folder, "PATH": f"{folder}:{os.environ['PATH']}"}


def runs_of_nvidia_smi(env):
    runs = env["LD_LIBRARY_PATH"] / "runs"
    return len(runs.read_text()) if runs.exists() else 0


WRONG_GPU, OLD_DRIVER = [("wrong-gpu", "error")], [("driver-too-old", "error")]
UNCHECKED = [("unchecked-gpu", "note")]


def test_a_wheel_and_its_installed_files_get_one_verdict(scene):
    wheel = scene.add("p", package(kernels("sm_75 sm_80 compute_90")))
    for options, expected in [
        ("--gpu 8.6 --gpu sm_120", []),
        ("--gpu 8.6 --gpu sm_70", WRONG_GPU),
        ("--gpu gfx942", WRONG_GPU),
        ("--gpu 8.6 --driver 535", []),
        ("--gpu 9.0 --driver 535.104.05", OLD_DRIVER),
        ("--gpu 9.0 --driver 550", []),
        ("--gpu 20.0 --driver 990", []),
    ]:
        for target in (wheel, scene.prefix):
            assert told(scene, *options.split(), target=target) == expected, options


def test_the_report_names_the_card_the_build_and_the_way_out(scene):
    scene.add("p", package(kernels("sm_80 sm_75 compute_90")))
    report = scene.stage.check(scene.prefix, "--gpu=7.0", "--gpu=9.0", "--driver=535", expect=1)
    assert only(report, code="wrong-gpu")["message"] == (
        "p has no GPU code that runs on sm_70 (code for sm_75, sm_80, compute_90)"
    )
    old = only(report, code="driver-too-old")
    assert "sm_90" in old["message"] and "550 or newer, and the driver is 535" in old["message"]
    assert (old["files"], old["commands"]) == (["p/m.so"], [])
    assert old["fix"].startswith("update the driver")


def test_a_file_for_one_card_is_a_note(scene):
    scene.add("p", package(kernels("sm_80"), hopper=kernels("sm_90a", name="hopper", copies=5)))
    assert told(scene, "--gpu", "sm_80") == [("wrong-gpu", "note")]
    assert told(scene, "--gpu", "sm_120") == WRONG_GPU


def test_a_side_file_does_not_excuse_the_main_one(scene):
    """As torch 2.9.1, whose linear algebra alone has code for a GTX 1080."""
    scene.add("p", package(kernels("sm_70", copies=3), side=kernels("sm_60 sm_70", name="side")))
    assert told(scene, "--gpu", "6.1") == WRONG_GPU


def test_a_real_import_is_judged_by_what_it_loads(scene):
    scene.add("p", package(kernels("sm_80")))
    scene.add("q", {"q/__init__.py": "from . import m", "q/m.so": kernels("sm_90")})
    assert told(scene, "--gpu", "sm_80", "--import", "p") == []
    assert told(scene, "--gpu", "sm_80", "--import", "q") == WRONG_GPU
    assert told(scene, "--gpu", "sm_80", "--import-all") == WRONG_GPU


def test_the_driver_links_relocatable_code_again(scene):
    main = holding(kernels("sm_80"), fat_binary("sm_80 compute_80"), "__nv_relfatbin")
    scene.add("p", package(main))
    assert told(scene, "--gpu", "9.0") == []
    assert told(scene, "--gpu", "7.5") == WRONG_GPU


@pytest.mark.parametrize("data", [b"garbage!", fat_binary("sm_75")[:-8], fat_binary("other_80")])
def test_what_cannot_be_read_is_a_note(scene, data):
    wheel = scene.add("p", package(holding(module(), data)))
    for target in (wheel, scene.prefix):
        assert told(scene, "--gpu", "sm_90", target=target) == UNCHECKED


@pytest.mark.parametrize("name", ["libcufft.so.11", "libnvjpeg-0123abcd.so.12"])
def test_the_containers_of_nvidias_libraries_are_not_judged(scene, name):
    bundled = holding(Library(name, exports=["f"]), fat_binary("sm_75"))
    scene.add("p", {**package(module(bundled, rpath="$ORIGIN")), **under("p", bundled)})
    assert told(scene, "--gpu", "sm_90") == []


def test_a_cuda_major_has_an_oldest_card_and_an_oldest_driver(scene):
    add_runtime(scene, 13)
    wheel = scene.add("p", package(module(runtime(13), rpath="$ORIGIN/../nvidia/lib")))
    assert told(scene, "--gpu", "7.0") == WRONG_GPU
    assert told(scene, "--gpu", "7.5", "--driver", "580") == []
    assert told(scene, "--driver", "575.57.08") == OLD_DRIVER
    assert scene.stage.check(wheel, "--driver=575", expect=1).findings(code="driver-too-old")


def test_only_what_a_required_import_loads_has_to_run(scene):
    add_runtime(scene, 13)
    assert told(scene, "--driver", "570") == OLD_DRIVER
    add_runtime(scene, 12)
    assert told(scene, "--driver", "570") == []
    assert told(scene, "--driver", "520") == OLD_DRIVER * 2

    scene.add("p", package(kernels("sm_80", runtime(12))))
    others = {"q/m.so": kernels("sm_80", runtime(13)), "q/cpu.so": module(name="cpu")}
    scene.add("q", {"q/__init__.py": "", **others})
    assert told(scene, "--driver", "570") == [("driver-too-old", "warning")]
    (scene.site / "q/__init__.py").write_text("from . import m")
    assert told(scene, "--driver", "570") == OLD_DRIVER


@pytest.mark.parametrize(
    ("targets", "options", "expected"),
    [
        ("sm_80", {"cubin": 8}, OLD_DRIVER),
        ("sm_80 compute_80", {"ptx": (9, 0)}, OLD_DRIVER),
        ("sm_100", {"cubin": 8}, []),
        ("sm_80 compute_80", {}, []),
    ],
)
def test_a_runtime_that_is_linked_in(scene, targets, options, expected):
    scene.add("p", package(holding(kernels(targets, **options), b"\1", ".nvFatBinSegment")))
    assert told(scene, "--driver", "570") == expected
    assert told(scene, "--driver", "520") == OLD_DRIVER


@pytest.mark.parametrize("version", [0, 1, 2, 3])
@pytest.mark.parametrize("zstd", [False, True])
def test_amd_bundles(scene, version, zstd):
    options = {"version": version, "zstd": zstd}
    data = offload_bundle("gfx90a:xnack- gfx11-generic", **options) * 2
    data += offload_bundle("gfx942", **options)
    wheel = scene.add("p", package(holding(module(), data, ".hip_fatbin")))
    assert told(scene, "--gpu", "gfx90a", "--gpu", "gfx1101") == []
    summary = scene.stage.check(wheel, "--gpu", "gfx942", expect=1).target["gpu"]
    assert summary["built_for"] == ["gfx90a:xnack-", "gfx942", "gfx11-generic"]
    assert summary["runs_on"][:2] == ["gfx90a", "gfx1100"]


def test_a_wheel_says_what_it_runs_on(stage):
    wheel = stage.wheel("p", package(kernels("sm_60 sm_80 sm_90 compute_90", runtime(12))))
    lines = stage.wheelfix("check", wheel).stdout.splitlines()
    assert [line for line in lines if line.startswith("GPU")] == [
        "GPU: code for sm_60 sm_80 sm_90 compute_90; runs on sm_60, sm_61, sm_80 to sm_121 and "
        "newer; needs NVIDIA driver 525 or newer (550 for the PTX)"
    ]
    assert stage.wheelfix("check", "--json", wheel).target["gpu"] == {
        "built_for": ["sm_60", "sm_80", "sm_90", "compute_90"],
        "runs_on": [f"sm_{card}" for card in (60, 61, 80, 86, 89, 90, 100, 103, 120, 121)],
        "runs_on_newer": True,
        "cuda": 12,
        "oldest_driver": 525,
        "ptx_driver": 550,
    }
    assert "gpu" not in stage.check(stage.wheel("q", package(module())), expect=0).target


def test_a_release_is_withheld_for_a_card(stage):
    wheel = stage.wheel("p", package(kernels("sm_80")))
    assert only(stage.withheld(wheel, "--gpu", "sm_90"), severity="error")["code"] == "wrong-gpu"


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="that torch has no wheel for this Python")
def test_a_command_is_printed_only_where_it_breaks_nothing(scene):
    def finding(*options):
        return only(scene.stage.check(scene.prefix, *options, expect=1), code="wrong-gpu")

    scene.add("torch", package(kernels("sm_75 sm_90")), version="2.5.1")
    assert finding("--gpu=sm_120")["commands"][0][-1] == "torch==2.9.1"
    assert finding("--gpu=sm_61")["commands"][0][-1] == "torch==2.7.1"
    assert finding("--gpu=sm_61", "--gpu=sm_120")["commands"] == []
    assert finding("--gpu=sm_61", "--driver=470")["commands"] == []

    scene.add("torchvision", {"torchvision/__init__.py": ""}, requires=["torch==2.5.1"])
    assert finding("--gpu=sm_120")["commands"] == []
    assert "torch==2.9.1 with the release of torchvision" in finding("--gpu=sm_120")["fix"]


@pytest.mark.parametrize("option", ["--gpu=H100", "--gpu=", "--driver=12.4"])
def test_a_malformed_option(stage, healthy, option):
    assert "expected" in stage.wheelfix("check", option, healthy, expect=2).stderr


@without_gpu
class TestThisMachine:
    def test_nothing_is_found_without_a_driver(self, scene):
        add_runtime(scene, 13)
        scene.add("p", package(kernels("sm_35"), other=holding(module(name="other"), b"garbage!")))
        env = machine(scene, "580.65.06", RTX_5090)
        assert told(scene, env={"PATH": env["PATH"]}) == []
        assert runs_of_nvidia_smi(env) == 0

    def test_its_cards(self, scene):
        wheel = scene.add("p", package(kernels("sm_80 sm_90")))
        env = machine(scene, "580.65.06", RTX_5090)
        message = only(scene.stage.check(scene.prefix, env=env, expect=1), code="wrong-gpu")
        assert "NVIDIA GeForce RTX 5090 (sm_120)" in message["message"]
        assert told(scene, "--gpu", "none", env=env) == []
        assert told(scene, "--gpu", "8.0", env=env) == []
        assert told(scene, target=wheel, env=env) == []
        assert runs_of_nvidia_smi(env) == 1
        assert told(scene, env={**env, "CUDA_VISIBLE_DEVICES": ""}) == []
        both = machine(scene, "580.65.06", RTX_5090, L4)
        assert told(scene, env=both) == [("wrong-gpu", "warning")]

    def test_its_driver(self, scene):
        add_runtime(scene, 13)
        old, new = machine(scene, "575.57.08", L4), machine(scene, "580.65.06", L4)
        assert told(scene, env=old) == OLD_DRIVER
        assert told(scene, env=new) == []
        assert told(scene, "--driver", "580", env=old) == []
        assert told(scene, "--gpu", "none", env=old) == []
        assert runs_of_nvidia_smi(old) + runs_of_nvidia_smi(new) == 0

    def test_the_first_driver_on_the_path_counts(self, scene):
        add_runtime(scene, 13)
        old, new = (machine(scene, each)["LD_LIBRARY_PATH"] for each in ("535.1", "580.1"))
        assert told(scene, env={"LD_LIBRARY_PATH": f"{new}:{old}"}) == []
        assert told(scene, env={"LD_LIBRARY_PATH": f"{old}:{new}"}) == OLD_DRIVER

    def test_a_library_without_a_version_as_in_wsl(self, scene):
        add_runtime(scene, 13)
        assert (
            told(scene, env=machine(scene, "1.1", L4.replace("580.65.06", "576.52"))) == OLD_DRIVER
        )
        assert told(scene, env=machine(scene, "1.1")) == UNCHECKED

    @pytest.mark.parametrize("script", ["echo Failed to initialize NVML; exit 18", "exec sleep 60"])
    def test_nvidia_smi_fails(self, scene, script):
        scene.add("p", package(kernels("sm_80")))
        env = machine(scene, "580.65.06", script=script)
        note = only(scene.stage.check(scene.prefix, env=env, expect=0), code="unchecked-gpu")
        assert "nvidia-smi" in note["message"] and "--gpu" in note["fix"]

    def test_a_repair_asks_once(self, scene):
        leaf = Library("libleaf.so.1", exports=["leaf"])
        scene.add("p", {**package(kernels("sm_89", leaf)), **under("p/lib", leaf)})
        env = machine(scene, "580.65.06", L4)
        assert scene.stage.wheelfix("--json", scene.prefix, env=env, expect=0).changes()
        assert runs_of_nvidia_smi(env) == 1
