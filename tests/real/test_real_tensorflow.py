"""TensorFlow composes the names of NVIDIA's libraries at run time, and has no path to them."""

import os
import re

import pytest

from fixtures.driver import write_driver
from fixtures.loader import run
from tests.real import stacks
from tests.real.downloads import pick
from tests.real.lab import OFFLINE

pytestmark = pytest.mark.real

LIST_GPUS = "import tensorflow as tf; print(len(tf.config.list_physical_devices('GPU')))"
PROFILE = "; import sys; p = tf.profiler.experimental; p.start(sys.argv[1]); p.stop()"
CUDA_11 = {
    "libcublas.so.11",
    "libcublasLt.so.11",
    "libcudart.so.11.0",
    "libcudnn.so.8",
    "libcufft.so.10",
    "libcurand.so.10",
    "libcusolver.so.11",
    "libcusparse.so.11",
}


@pytest.fixture
def judge(lab):
    """Runs TensorFlow with the stand-in driver, logging each library that it tries."""
    driver = write_driver(lab.folder / "driver")
    variables = {**OFFLINE, "LD_LIBRARY_PATH": driver, "TF_CPP_VMODULE": "dso_loader=1"}
    return lambda environment, code=LIST_GPUS: environment.run(
        code, lab.folder / "profile", env=variables
    )


def not_opened(outcome):
    """By TensorFlow's own log, and leaving out TensorRT, which is optional."""
    return set(re.findall(r"Could not load dynamic library '(libcu[^']+)'", outcome.stderr))


def test_tensorflow_2_11_with_cuda_11(lab, way, judge):
    wheels = stacks.tensorflow_2_11() + stacks.cuda_11_7() + stacks.cuda_11_solvers()
    environment = lab.environment(wheels, python="3.10")
    before = judge(environment)
    assert (before.succeeded(), not_opened(before)) == ("0", CUDA_11)

    lab.repair(way, environment, pick(wheels, "tensorflow"))

    after = judge(environment)
    assert (after.succeeded(), not_opened(after)) == ("1", set())


def test_tensorflow_2_16_with_its_own_extra(lab, way, judge):
    wheels = stacks.tensorflow_2_16()
    environment = lab.environment(wheels)
    before = judge(environment, LIST_GPUS + PROFILE)
    assert before.succeeded() == "0"
    assert {"libcudart.so.12", "libcupti.so.12"} <= not_opened(before)

    lab.repair(way, environment, pick(wheels, "tensorflow"))

    after = judge(environment, LIST_GPUS + PROFILE)
    assert (after.succeeded(), not_opened(after)) == ("1", set())
    assert "Successfully opened dynamic library libcupti.so.12" in after.stderr


class TestTensorFlow211WithCuda12:
    @pytest.fixture
    def environment(self, lab):
        return lab.environment(stacks.tensorflow_2_11() + stacks.cuda_12_3(), python="3.10")

    def test_a_repair_does_not_lead_to_the_wrong_major(self, lab, environment, judge):
        environment.find("nvidia/curand/lib/libcurand.so.10")

        lab.wheelfix(environment.prefix, expect=1)

        assert not_opened(judge(environment)) == CUDA_11

    def test_the_printed_commands_put_it_right(self, lab, environment, judge, build):
        run([environment.python, "-m", "ensurepip", "--default-pip"]).succeeded()
        before = judge(environment)
        assert (before.succeeded(), not_opened(before)) == ("0", CUDA_11)

        text = lab.wheelfix("check", environment.prefix, expect=1).stdout

        assert [word for word in ("CUDA 11", "CUDA 12", *CUDA_11) if word not in text] == [], text
        commands = re.findall(r"^ +fix +(.*pip install .*wheelfix .*)$", text, re.MULTILINE)
        assert commands, text

        path = os.pathsep.join([str(environment.python.parent), str(build), os.environ["PATH"]])
        variables = os.environ | {"PATH": path, "PIP_NO_CACHE_DIR": "1"}
        for command in dict.fromkeys(commands):
            run(["sh", "-c", command], variables, cwd=lab.folder, timeout=3600).succeeded()
        assert judge(environment).succeeded() == "1"
