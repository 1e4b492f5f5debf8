"""torch 1.13.0 installs to lib64 and NVIDIA's wheels to lib, where its paths do not lead."""

import os
import shutil
import subprocess

import pytest

from fixtures.command import Wheelfix
from fixtures.driver import driver_functions, write_stub_driver
from fixtures.environment import INSTALLERS
from fixtures.loader import isolated_command, isolated_variables, run, run_isolated
from fixtures.record import installed_record_problems, wheel_record_problems
from fixtures.tree import differences, sha256, snapshot
from tests.real import stacks
from tests.real.downloads import pick
from tests.real.lab import LOAD, MULTIPLY, replacing

pytestmark = pytest.mark.real

NO_CUBLAS = "libcublas.so.11: cannot open shared object file"


@pytest.fixture(scope="module")
def wheels():
    return stacks.torch_1_13()


@pytest.fixture(scope="module")
def torch(wheels):
    return pick(wheels, "torch")[0]


@pytest.fixture(scope="class")
def repaired(torch, module_folder):
    """The result of `wheelfix torch-1.13.0.whl`."""
    renamed = shutil.copyfile(torch, module_folder / "torch-1.13.0.whl")
    Wheelfix(module_folder)(renamed.name, expect=0)
    renamed.unlink()
    (output,) = (module_folder / "wheelhouse").iterdir()
    yield output
    output.unlink()


class TestTheRepairedWheel:
    @pytest.mark.parametrize("split", [True, False], ids=["split", "plain"])
    @pytest.mark.parametrize("installer", INSTALLERS)
    def test_multiplies_matrices(self, lab, wheels, repaired, installer, split):
        environment = lab.environment(wheels, python="3.7", split=split)
        if split:
            environment.run(MULTIPLY).failed(NO_CUBLAS)

        environment.install(repaired, installer=installer)

        assert environment.run(MULTIPLY).succeeded() == "12.0"

    def test_each_file_loads_alone(self, lab, wheels, repaired):
        environment = lab.environment(wheels, python="3.7")
        manager = environment.find("torch/bin/torch_shm_manager")
        run_isolated(manager).failed("cannot open shared object file")
        environment.run(LOAD, environment.find("torch/lib/libtorch_cuda_cu.so")).failed(NO_CUBLAS)

        environment.install(repaired)

        libraries = sorted(environment.platlib.glob("torch/lib/*.so*"))
        assert len(libraries) > 10
        functions = driver_functions(environment.find("torch/lib/libcaffe2_nvrtc.so"))
        driver = write_stub_driver(lab.folder / "driver", functions)
        for library in libraries:
            environment.run(LOAD, library, env={"LD_LIBRARY_PATH": driver}).succeeded()
        assert run_isolated(manager).succeeded().endswith("manager.sock")

    def test_is_a_sound_archive_of_nearly_the_same_size(self, torch, repaired):
        assert wheel_record_problems(repaired) == []
        run(["unzip", "-tq", repaired]).succeeded()
        assert repaired.stat().st_size <= torch.stat().st_size * 1.005

    def test_a_second_run_changes_no_byte(self, lab, repaired):
        (again,) = lab.wheelfix.repair(repaired)

        assert again != repaired
        assert sha256(again) == sha256(repaired)


def test_repairing_only_nvidias_wheels_is_enough(lab, wheels):
    lab.environment(wheels, python="3.7").run(MULTIPLY).failed(NO_CUBLAS)
    shutil.rmtree(lab.folder / "split")

    nvidia = lab.outputs(lab.repair_wheels(stacks.cuda_11_7()))
    environment = lab.environment(replacing(wheels, nvidia), python="3.7")

    assert environment.run(MULTIPLY).succeeded() == "12.0"
    module = environment.run("import nvidia.cudnn; print(nvidia.cudnn.__file__)").succeeded()
    assert module.startswith(str(environment.platlib))


def test_in_place_repair_undo_and_uninstall(lab, wheels, torch):
    environment = lab.environment([wheel for wheel in wheels if wheel != torch], python="3.7")
    environment.install(torch, installer="pip")
    before = snapshot(environment.prefix)
    environment.run(MULTIPLY).failed(NO_CUBLAS)
    lab.wheelfix("check", environment.prefix, expect=1)

    lab.repair_in_place(environment.prefix)
    assert environment.run(MULTIPLY).succeeded() == "12.0"
    assert installed_record_problems(environment.platlib) == []

    lab.wheelfix("undo", environment.prefix, expect=0)
    assert differences(before, snapshot(environment.prefix)) == []

    lab.wheelfix(environment.prefix, expect=0)
    environment.uninstall("torch", installer="pip")
    assert list(environment.platlib.glob("torch*")) == []


@pytest.mark.parametrize("link_mode", ["hardlink", "symlink"])
def test_in_place_repair_leaves_uvs_cache_alone(lab, wheels, link_mode):
    environment = lab.environment([], python="3.7")
    cache = lab.folder / "cache"
    environment.uv(
        "install", "--no-deps", "--link-mode", link_mode, *wheels, cache=cache
    ).succeeded()
    library = environment.find("torch/lib/libtorch_global_deps.so")
    assert library.is_symlink() if link_mode == "symlink" else library.stat().st_nlink == 2
    before = snapshot(cache)
    environment.run(MULTIPLY).failed(NO_CUBLAS)

    lab.repair_in_place(environment.prefix)

    assert environment.run(MULTIPLY).succeeded() == "12.0"
    assert differences(before, snapshot(cache)) == []


MULTIPLY_UNTIL_TOLD = """
import select, sys, torch
torch.set_num_threads(1)
print("loaded", flush=True)
while not select.select([sys.stdin], [], [], 0.01)[0]:
    assert (torch.ones(64, 64) @ torch.ones(64, 64)).sum() == 64**3
# Code that has not run before has to be paged in from the replaced files.
print(torch.linalg.det(torch.eye(3) * 2).item())
"""


def test_a_running_process_keeps_computing(lab, wheels):
    environment = lab.environment(wheels, python="3.7")
    nvidia = os.pathsep.join(map(str, environment.purelib.glob("nvidia/*/lib")))
    with subprocess.Popen(
        isolated_command(environment.python, "-c", MULTIPLY_UNTIL_TOLD),
        env=isolated_variables({"LD_LIBRARY_PATH": nvidia}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stdout.readline() == "loaded\n"

        lab.wheelfix(environment.prefix, expect=0)

        with open(f"/proc/{process.pid}/maps") as maps:
            assert "libtorch_global_deps.so (deleted)" in maps.read()
        assert process.communicate(timeout=120)[0] == "8.0\n"
    assert process.returncode == 0
