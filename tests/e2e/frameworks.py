"""Small twins of real frameworks: the same file names, paths and marks, and the same faults.

Each function returns the wheels of one stack, with the framework's own first. The real ones are
in tests/real.
"""

import struct
from dataclasses import replace
from pathlib import Path

from fixtures.binaries import Library, Module, Program
from fixtures.wheels import PY3_TAG
from tests.e2e.stage import CUBLAS, Stage, calling, under

_SONAMES = {
    11: {
        "cuda_runtime": ["libcudart.so.11.0"],
        "cublas": ["libcublas.so.11", "libcublasLt.so.11"],
        "cufft": ["libcufft.so.10"],
        "curand": ["libcurand.so.10"],
        "cusolver": ["libcusolver.so.11"],
        "cusparse": ["libcusparse.so.11"],
        "cudnn": ["libcudnn.so.8"],
        "cuda_nvrtc": ["libnvrtc.so.11.2"],
    },
    12: {
        "cuda_runtime": ["libcudart.so.12"],
        "cublas": ["libcublas.so.12", "libcublasLt.so.12"],
        "cufft": ["libcufft.so.11"],
        "curand": ["libcurand.so.10"],
        "cusolver": ["libcusolver.so.11"],
        "cusparse": ["libcusparse.so.12"],
        "cudnn": ["libcudnn.so.8"],
        "cuda_cupti": ["libcupti.so.12"],
    },
}
TENSORFLOW_PARTS = ("cuda_runtime", "cublas", "cufft", "curand", "cusolver", "cusparse", "cudnn")
TENSORFLOW_CALLER = "tensorflow/libtensorflow_framework.so.2"
CUDART_STUB = "external/tsl/tsl/cuda/cudart_stub.cc"


def sonames(major: int, *parts: str) -> list[str]:
    return [name for part in parts for name in _SONAMES[major][part]]


def distributions(major: int, *parts: str) -> list[str]:
    return [f"nvidia-{part.replace('_', '-')}-cu{major}" for part in parts]


def toolkit(stage: Stage, major: int, *parts: str) -> list[Path]:
    wheels = []
    for part in parts:
        libraries = [Library(name, runpath="$ORIGIN", value=major) for name in sonames(major, part)]
        if part == "cudnn":
            libraries += [Library(f"libcudnn_{name}_infer.so.8") for name in ("ops", "cnn")]
        version = "8.9" if part == "cudnn" else f"{major}.1"
        wheels.append(
            stage.nvidia(f"{part}-cu{major}".replace("_", "-"), part, *libraries, version=version)
        )
    return wheels


def fatbin(ptx_major: int) -> str:
    """C source for a .nv_fatbin section whose second container holds PTX of this major."""

    def container(kind: int, major: int) -> bytes:
        entry = struct.pack("<HHIQ10xH", kind, 0x101, 64, 8, major).ljust(64 + 8, b"\0")
        return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry

    data = ",".join(str(byte) for byte in container(2, 1) + container(1, ptx_major))
    return f'__attribute__((section(".nv_fatbin"))) const char fatbin[] = {{{data}}};'


def torch_1_13(stage: Stage) -> list[Path]:
    path = "$ORIGIN/../../nvidia/cublas/lib:$ORIGIN/../../nvidia/cudnn/lib:$ORIGIN"
    cuda = Library("libtorch_cuda.so", needs=["libcublas.so.11", "libcudnn.so.8"], rpath=path)
    cpu = Library("libtorch_cpu.so", needs=["libcublas.so.11"], rpath=path, exports=["mm"], value=6)
    cpu = replace(cpu, opens=["libnvrtc.so.11.2"])
    members = {
        "torch/__init__.py": (
            "import ctypes\n"
            "ctypes.CDLL(__path__[0] + '/lib/libtorch_global_deps.so', ctypes.RTLD_GLOBAL)\n"
            "from torch._C import value\n"
        ),
        "torch/_C.so": Module("_C", rpath="$ORIGIN/lib", **calling(cpu, cuda)),
        "torch/bin/torch_shm_manager": Program(rpath="$ORIGIN/../lib", **calling(cpu)),
        **under("torch/lib", cpu, cuda, replace(cuda, soname="libtorch_global_deps.so")),
        **under(
            "torch/lib",
            Library("libcaffe2_nvrtc.so", needs=["libcuda.so.1", "libnvrtc.so.11.2"], rpath=path),
        ),
    }
    parts = ("cublas", "cudnn", "cuda_runtime", "cuda_nvrtc")
    torch = stage.wheel("torch", members, version="1.13.0", requires=distributions(11, *parts))
    return [torch, *toolkit(stage, 11, *parts)]


def nvrtc(soname: str, builtins: str) -> Library:
    """With no search path, as in the releases 11.1 and 13.0."""
    strings = [builtins, f"{builtins} is corrupted, can't find entry functions"]
    return Library(soname, opens=[builtins], strings=strings)


def bundled_nvrtc_11_1(
    stage: Stage, builtins_soname: str = "libnvrtc-builtins.so.11.1"
) -> list[Path]:
    members = {
        "app/lib/libnvrtc-08c4863f.so.11.1": nvrtc(
            "libnvrtc-08c4863f.so.11.1", "libnvrtc-builtins.so.11.1"
        ),
        "app/lib/libnvrtc-builtins.so": Library(builtins_soname),
    }
    module = Module("_ext", needs=["libnvrtc-08c4863f.so.11.1"], rpath="$ORIGIN/lib")
    return [stage.app(module, members)]


def nvrtc_13(stage: Stage) -> list[Path]:
    builtins = "libnvrtc-builtins.so.13.0"
    return [
        stage.nvidia("cuda-nvrtc", "cu13", nvrtc("libnvrtc.so.13", builtins), Library(builtins))
    ]


def cudnn_8(opens: str, *more_strings: str) -> list[Library]:
    """Releases 8.3 to 8.5 open libcuda.so, and 8.7 libnvrtc.so. Both hold both strings."""
    ops, cnn = "libcudnn_ops_infer.so.8", "libcudnn_cnn_infer.so.8"
    strings = ["libcuda.so", "libnvrtc.so", *more_strings]
    return [
        Library("libcudnn.so.8", opens=[ops, cnn], runpath="$ORIGIN"),
        Library(ops),
        Library(cnn, opens=[opens], strings=strings, runpath="$ORIGIN"),
    ]


def bundled_cudnn_8_3(stage: Stage) -> list[Path]:
    module = Module("_ext", needs=["libcudnn.so.8"], rpath="$ORIGIN/lib")
    return [stage.app(module, under("app/lib", *cudnn_8("libcuda.so")))]


def cudnn_8_5(stage: Stage) -> list[Path]:
    return [stage.nvidia("cudnn-cu11", "cudnn", *cudnn_8("libcuda.so"), version="8.5.0.96")]


def cudnn_8_7(stage: Stage) -> list[Path]:
    cudnn = stage.nvidia("cudnn-cu11", "cudnn", *cudnn_8("libnvrtc.so"), version="8.7.0.84")
    return [cudnn, *toolkit(stage, 11, "cuda_nvrtc")]


def bundled_cudnn_8_7(stage: Stage) -> list[Path]:
    module = Module("_ext", needs=["libcudnn.so.8"], rpath="$ORIGIN/lib")
    libraries = [*cudnn_8("libnvrtc.so"), Library("libnvrtc-672ee683.so.11.2")]
    return [stage.app(module, under("app/lib", *libraries))]


def _tensorflow(stage: Stage, version: str, framework: Library, requires: list[str]) -> Path:
    members = {
        "tensorflow/__init__.py": "import tensorflow.python._pywrap",
        "tensorflow/python/_pywrap.so": Module("_pywrap", needs=[framework], runpath="$ORIGIN/.."),
        TENSORFLOW_CALLER: framework,
    }
    return stage.wheel("tensorflow", members, version=version, requires=requires)


def tensorflow_2_11(stage: Stage, major: int = 11) -> list[Path]:
    framework = Library(
        "libtensorflow_framework.so.2",
        opens=sonames(11, *TENSORFLOW_PARTS),
        strings=[CUDART_STUB, "/usr/local/cuda-11.2"],
        runpath="$ORIGIN/",
    )
    return [_tensorflow(stage, "2.11.0", framework, []), *toolkit(stage, major, *TENSORFLOW_PARTS)]


def tensorflow_2_16(stage: Stage) -> list[Path]:
    parts = [part for part in (*TENSORFLOW_PARTS, "cuda_cupti") if part != "curand"]
    framework = Library(
        "libtensorflow_framework.so.2",
        opens=sonames(12, *parts),
        strings=[CUDART_STUB, "/usr/local/cuda-12.3"],
        runpath="$ORIGIN/",
    )
    requires = [f"{name}; extra == 'and-cuda'" for name in distributions(12, *parts)]
    return [_tensorflow(stage, "2.16.1", framework, requires), *toolkit(stage, 12, *parts)]


def xla(soname: str, **fields) -> Library:
    """Built for CUDA 12, which only its PTX shows."""
    return Library(
        soname, opens=["libcudart.so.12"], strings=[CUDART_STUB], source=fatbin(8), **fields
    )


def jax(stage: Stage) -> list[Path]:
    """The small module has no PTX. pjrt is purelib, and so works until it is moved."""
    path = "$ORIGIN/../nvidia/cuda_runtime/lib"
    small = Module("_versions", opens=["libcudart.so.12"], strings=[CUDART_STUB], rpath=path)
    members = {
        "jax_cuda12_plugin/_versions.so": small,
        "jax_cuda12_plugin/_linalg.so": replace(small, name="_linalg", source=fatbin(8)),
    }
    plugin = stage.wheel("jax-cuda12-plugin", members, requires=["jax-cuda12-pjrt"])
    library = xla("xla_cuda_plugin.so", rpath="$ORIGIN/../../nvidia/cuda_runtime/lib")
    pjrt = stage.wheel(
        "jax-cuda12-pjrt", under("jax_plugins/xla_cuda12", library), tag=PY3_TAG, purelib=True
    )
    return [plugin, pjrt, *toolkit(stage, 12, "cuda_runtime")]


def onnxruntime(stage: Stage) -> list[Path]:
    parts = ("cublas", "curand", "cufft", "cuda_runtime")
    members = {
        "onnxruntime/capi/state.so": Module("state", runpath="$ORIGIN"),
        "onnxruntime/capi/libonnxruntime_providers_cuda.so": Library(needs=sonames(12, *parts)),
    }
    return [stage.wheel("onnxruntime-gpu", members), *toolkit(stage, 12, *parts)]


def ctranslate2(stage: Stage, stack: str = "noexecstack") -> list[Path]:
    """Its libraries have no path of their own, and live on the module's."""
    parts = [f"libcudnn_{name}.so.9" for name in ("graph", "ops", "cnn")]
    cudnn = Library("libcudnn-74a4c495.so.9.1.0", opens=parts)
    gomp = Library("libgomp-a34b3233.so.1.0.0")
    core = Library(
        "libctranslate2-bc15bf3f.so.4.5.0",
        needs=[cudnn, gomp],
        opens=["libcublas.so.12"],
        strings=["libcublas.so.12", "libnccl.so.2"],
        flags=[f"-Wl,-z,{stack}"],
    )
    members = {
        "ctranslate2/_ext.so": Module("_ext", needs=[core], rpath="$ORIGIN/../ctranslate2.libs"),
        **under("ctranslate2.libs", core, cudnn, gomp),
    }
    optional = ("adv", "engines_precompiled", "engines_runtime_compiled", "heuristic")
    nvidia = [Library(name, runpath="$ORIGIN") for name in parts]
    nvidia += [Library(f"libcudnn_{name}.so.9") for name in optional]
    return [
        stage.wheel("ctranslate2", members),
        stage.nvidia("cudnn-cu12", "cudnn", *nvidia, version="9.1"),
        *toolkit(stage, 12, "cublas"),
    ]


def nvjitlink(*releases: str) -> Library:
    """The version's name is the same in every release; only the symbols differ."""
    return Library(
        "libnvJitLink.so.12",
        exports=[f"__nvJitLinkComplete_{release}" for release in releases],
        version_script="libnvJitLink.so.12 { global: *; };",
        value=len(releases),
    )


def torch_2_5(stage: Stage) -> list[Path]:
    """cuSPARSE's wheel comes first, as the one to repair."""
    linker = nvjitlink("12_1", "12_4")
    cusparse = Library(
        "libcusparse.so.12",
        needs=[linker],
        imports=["__nvJitLinkComplete_12_4"],
        exports=["cusparse"],
        runpath="$ORIGIN:$ORIGIN/../../nvjitlink/lib",
    )
    path = "$ORIGIN/../nvidia/cusparse/lib:$ORIGIN/../nvidia/nvjitlink/lib"
    members = {"torch/_C.so": Module("_C", rpath=path, **calling(cusparse))}
    return [
        stage.nvidia("cusparse-cu12", "cusparse", cusparse, requires=["nvidia-nvjitlink-cu12"]),
        stage.wheel("torch", members, requires=distributions(12, "cusparse", "nvjitlink")),
        stage.nvidia("nvjitlink-cu12", "nvjitlink", linker),
    ]


def mkl_random(stage: Stage) -> list[Path]:
    dispatcher = Library("libmkl_rt-6e0a7d2b.so.2", opens=["libmkl_core.so.2"])
    members = {
        "mkl_random/mklrand.so": Module(
            "mklrand", needs=[dispatcher], rpath="$ORIGIN/../mkl_random.libs"
        ),
        **under("mkl_random.libs", dispatcher),
    }
    mkl = under(".data/data/lib", Library("libmkl_core.so.2"))
    return [
        stage.wheel("mkl_random", members, requires=["mkl"]),
        stage.wheel("mkl", mkl, version="2025.2.0", tag=PY3_TAG, purelib=True),
    ]


def cuda_13_in_both_halves(stage: Stage) -> list[Path]:
    cublas = replace(CUBLAS, soname="libcublas.so.13")
    compiler = Library("libnvrtc.so.13", exports=["nvrtc"], value=2)
    module = Module("_ext", rpath="$ORIGIN/../nvidia/cu13/lib", **calling(cublas, compiler))
    return [
        stage.app(module, requires=["nvidia-cublas", "nvidia-cuda-nvrtc"]),
        stage.nvidia("cublas", "cu13", cublas),
        stage.nvidia("cuda-nvrtc", "cu13", compiler, purelib=False),
    ]


def cuda_13_library_whose_neighbour_is_in_the_other_half(stage: Stage) -> list[Path]:
    linker = Library("libnvJitLink.so.13")
    cusparse = Library("libcusparse.so.12", needs=[linker], runpath="$ORIGIN")
    return [
        stage.nvidia("cusparse", "cu13", cusparse, purelib=False, requires=["nvidia-nvjitlink"]),
        stage.nvidia("nvjitlink", "cu13", linker),
    ]
