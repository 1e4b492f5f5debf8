"""ONNX Runtime's CUDA provider has no search path, so sessions fall back to the CPU."""

import signal

import pytest

from fixtures.driver import driver_functions, write_stub_driver
from tests.real import stacks
from tests.real.downloads import pick

pytestmark = pytest.mark.real

SESSION = """
import onnxruntime, onnxruntime.datasets
model = onnxruntime.datasets.get_example("mul_1.onnx")
onnxruntime.InferenceSession(model, providers=["CUDAExecutionProvider"])
"""
NOT_LOADED = "Failed to load library libonnxruntime_providers_cuda.so"


def test_the_cuda_provider_loads(lab, way):
    wheels = stacks.onnxruntime()
    environment = lab.environment(wheels)
    functions = driver_functions(environment.find("nvidia/cuda_runtime/lib/libcudart.so.12"))
    functions |= driver_functions(environment.find("onnxruntime/capi/*_providers_cuda.so"))
    driver = {"LD_LIBRARY_PATH": write_stub_driver(lab.folder / "driver", functions)}
    assert NOT_LOADED in environment.run(SESSION, env=driver).stderr

    report = lab.repair(way, environment, pick(wheels, "onnxruntime-gpu"))

    after = environment.run(SESSION, env=driver)
    assert NOT_LOADED not in after.stderr
    # Only the provider gets as far as asking the driver.
    assert "CUDA driver is a stub library" in after.succeeded()

    assert environment.run(SESSION).code == -signal.SIGSEGV
    assert report.findings(code="crashes-without-driver", severity="warning")
