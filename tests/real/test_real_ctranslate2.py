"""CTranslate2 finds NVIDIA's libraries only if torch has loaded them first."""

import pytest

from tests.real import stacks
from tests.real.downloads import pick

pytestmark = pytest.mark.real

CALL = """
import ctranslate2, sys
from ctypes import *
getattr(CDLL(sys.argv[1]), sys.argv[2])(byref(c_void_p()))
print(open("/proc/self/maps").read())
"""
OPENED_BY = {
    "cublasCreate_v2": "libcublas.so.12",
    "cudnnCreateTensorDescriptor": "libcudnn_ops.so.9",
    "cudnnCreateConvolutionDescriptor": "libcudnn_cnn.so.9",
}
STACK_MODE = """
import ctranslate2
print(*(line.split()[1] for line in open("/proc/self/maps") if "[stack]" in line))
"""


def test_cublas_and_cudnn_load(lab, way):
    wheels = stacks.ctranslate2()
    environment = lab.environment(wheels)
    library = environment.find("ctranslate2.libs/libctranslate2-*")
    for function, opened in OPENED_BY.items():
        environment.run(CALL, library, function).failed(opened)

    lab.repair(way, environment, pick(wheels, "ctranslate2"))

    for function, opened in OPENED_BY.items():
        assert opened in environment.run(CALL, library, function).succeeded()


def test_the_executable_stack_is_cleared_on_request(lab, way):
    wheels = stacks.ctranslate2()
    environment = lab.environment(wheels)
    before = environment.run(STACK_MODE)
    # glibc 2.41 refuses where older ones make the stack executable.
    assert before.stdout == "rwxp\n" or "cannot enable executable stack" in before.stderr

    lab.repair(way, environment, pick(wheels, "ctranslate2"), "--clear-execstack")

    assert environment.run(STACK_MODE).succeeded() == "rw-p"
