"""Each of JAX's CUDA files opens the runtime for itself, and blames the driver if it cannot."""

import pytest

from fixtures.tree import differences, snapshot
from tests.real import stacks
from tests.real.downloads import download, pick
from tests.real.lab import LOAD, OFFLINE, extract, replacing

pytestmark = pytest.mark.real

BLAME = "Could not find cuda drivers"
LOGGING = {**OFFLINE, "TF_CPP_MIN_LOG_LEVEL": "0"}

# Most of the files call dlopen only once there is a GPU, so this asks the loader where it would
# look on behalf of the file.
FINDS_CUDART = """
import os, sys
from ctypes import *
RTLD_DI_SERINFO, RTLD_DI_SERINFOSIZE = 4, 5
class Entry(Structure):
    _fields_ = [("name", c_char_p), ("flags", c_uint)]
class Search(Structure):
    _fields_ = [("size", c_size_t), ("count", c_uint), ("entries", Entry * 4096)]
handle, search = c_void_p(CDLL(sys.argv[1])._handle), Search()
for request in RTLD_DI_SERINFOSIZE, RTLD_DI_SERINFO:
    assert CDLL(None).dlinfo(handle, request, byref(search)) == 0 and search.size < sizeof(search)
folders = [entry.name for entry in search.entries[:search.count]]
print(any(os.path.exists(folder + b"/libcudart.so.12") for folder in folders))
"""


def files_without_cudart(environment):
    files = [*environment.find("jax_cuda12_plugin").glob("*.so")]
    files.append(environment.find("jax_plugins/xla_cuda12/xla_cuda_plugin.so"))
    callers = [file for file in files if b"/cudart_stub.cc\0" in file.read_bytes()]
    assert len(callers) == 11
    outcomes = {file.name: environment.run(FINDS_CUDART, file, env=LOGGING) for file in callers}
    return [name for name, it in outcomes.items() if it.succeeded() != "True" or BLAME in it.text]


def test_every_file_opens_the_cuda_runtime(lab, way):
    wheels = stacks.jax()
    split = lab.environment(wheels)
    assert BLAME in split.run("import jax", env=LOGGING).stderr
    assert len(files_without_cudart(split)) == 10

    report = lab.repair(way, split, pick(wheels, "jax-cuda12-plugin", "jax-cuda12-pjrt"))

    environments = [split]
    if way == "wheel":
        environments.append(lab.environment(replacing(wheels, lab.outputs(report)), split=False))
    for environment in environments:
        imported = environment.run("import jax", env=LOGGING)
        imported.succeeded()
        assert BLAME not in imported.stderr
        assert files_without_cudart(environment) == []


def test_xla_outside_python_on_a_host_with_another_cuda(lab):
    """Elixir's EXLA ships the same XLA as libxla_extension.so."""
    (pjrt,) = download("jax-cuda12-pjrt==0.4.35")
    (runtime,) = pick(stacks.cuda_11_7(), "nvidia-cuda-runtime-cu11")
    folder = lab.folder / "exla"
    xla = extract(pjrt, "*/xla_cuda_plugin.so", folder / "priv/libxla_extension.so")
    cudart = extract(runtime, "*/libcudart.so.11.0", lab.folder / "host/libcudart.so.11.0")
    host = {"LD_LIBRARY_PATH": cudart.parent}
    loaded = lab.environment([]).run(LOAD, xla, env=LOGGING | host)
    loaded.succeeded()
    assert BLAME in loaded.stderr
    before = snapshot(folder)

    text = lab.wheelfix("check", folder, env=host, expect=1).stdout

    wanted = ("libxla_extension.so", "libcudart.so.12", "libcudart.so.11.0", "CUDA 11", "CUDA 12")
    assert [word for word in wanted if word not in text] == [], text
    assert lab.wheelfix(folder, env=host).code != 0
    lab.wheelfix("--force", folder, env=host, expect=1)
    assert differences(before, snapshot(folder)) == []
