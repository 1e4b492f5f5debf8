"""Twins of the frameworks that people bring: each fails, is repaired, and then loads."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from fixtures.binaries import Library, Module, Program
from fixtures.driver import write_driver
from fixtures.environment import INSTALLERS, Environment
from fixtures.loader import run, run_isolated
from fixtures.matrix.toolchains import AARCH64, MUSL
from fixtures.record import installed_record_problems
from fixtures.tree import snapshot, write_tree
from fixtures.wheels import PY3_TAG
from tests.e2e import frameworks
from tests.e2e.stage import (
    CUBLAS,
    IMPORT,
    LEAF,
    NOT_FOUND,
    PYTHON,
    Stage,
    calling,
    dynamic,
    ext,
    only,
    open_by_path,
    opening,
    run_in,
    under,
    unfixed,
)

WAYS = ("wheel", "in-place")
CUDNN = open_by_path("nvidia/cudnn/lib/libcudnn.so.8")
PROVIDER = "onnxruntime/capi/libonnxruntime_providers_cuda.so"


@dataclass(frozen=True)
class Case:
    stack: Callable[[Stage], list[Path]]
    missing: str
    """The name that the loader complains of before the repair."""
    code: str
    to_repair: int = 1
    """How many of the stack's wheels, from the first, are given to wheelfix."""


CASES = [
    Case(frameworks.torch_1_13, "libcublas.so.11", "import torch"),
    Case(frameworks.bundled_nvrtc_11_1, "libnvrtc-builtins.so.11.1", IMPORT),
    Case(frameworks.bundled_cudnn_8_3, "libcuda.so", IMPORT),
    Case(frameworks.cudnn_8_5, "libcuda.so", CUDNN),
    Case(frameworks.cudnn_8_7, "libnvrtc.so", CUDNN),
    Case(frameworks.bundled_cudnn_8_7, "libnvrtc.so", IMPORT),
    Case(frameworks.tensorflow_2_11, "libcudart.so.11.0", "import tensorflow"),
    Case(frameworks.tensorflow_2_16, "libcudart.so.12", "import tensorflow"),
    Case(frameworks.jax, "libcudart.so.12", "import jax_cuda12_plugin._versions", to_repair=2),
    Case(frameworks.onnxruntime, "libcublas.so.12", open_by_path(PROVIDER)),
    Case(frameworks.ctranslate2, "libcudnn_graph.so.9", "import ctranslate2._ext"),
    Case(
        frameworks.nvrtc_13,
        "libnvrtc-builtins.so.13.0",
        open_by_path("nvidia/cu13/lib/libnvrtc.so.13"),
    ),
    Case(frameworks.mkl_random, "libmkl_core.so.2", "import mkl_random.mklrand"),
    Case(frameworks.cuda_13_in_both_halves, "libcublas.so.13", IMPORT),
    Case(
        frameworks.cuda_13_library_whose_neighbour_is_in_the_other_half,
        "libnvJitLink.so.13",
        open_by_path("nvidia/cu13/lib/libcusparse.so.12"),
    ),
]


@pytest.fixture(scope="module")
def driver(tmp_path_factory) -> dict[str, Path]:
    """The variables of a host whose driver is libcuda.so.1 and nothing else."""
    return {"LD_LIBRARY_PATH": write_driver(tmp_path_factory.mktemp("driver"))}


def repair(stage, way: str, environment: Environment, wheels, *options, env=None):
    """Repairs `wheels` and installs them again, or repairs what is installed."""
    if way == "wheel":
        report = stage.repair(*wheels, *options, env=env)
        environment.install(*report.outputs)
        return report
    report = stage.wheelfix("--json", *options, environment.prefix, expect=0, env=env)
    repaired = snapshot(environment.prefix)
    stage.wheelfix(*options, environment.prefix, expect=0, env=env)
    assert snapshot(environment.prefix) == repaired
    return report


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stack.__name__)
def test_it_fails_before_and_loads_after(stage, driver, case, way):
    wheels = case.stack(stage)
    split = stage.install(*wheels)
    split.run(case.code, env=driver).failed(f"{case.missing}: {NOT_FOUND}")
    assert stage.wheelfix("check", "--strict", split.prefix).code == 1

    report = repair(stage, way, split, wheels[: case.to_repair])
    split.run(case.code, env=driver).succeeded()
    stage.check(split.prefix, expect=0, env=driver)
    if way == "wheel":
        plain = stage.install(*report.outputs, *wheels[case.to_repair :], split=False)
        plain.run(case.code, env=driver).succeeded()
    else:
        for half in (split.purelib, split.platlib):
            assert not any(half.glob("*.dist-info")) or installed_record_problems(half) == []


# torch 1.13


@pytest.mark.parametrize("installer", INSTALLERS)
def test_torch_under_a_name_without_tags(stage, wheelfix, installer):
    torch, *nvidia = frameworks.torch_1_13(stage)
    shutil.copy(torch, stage.folder / "torch-1.13.0.whl")
    wheelfix("torch-1.13.0.whl", expect=0)
    split = stage.install(stage.folder / "wheelhouse" / torch.name, *nvidia, installer=installer)
    assert split.run("import torch; print(torch.value())").succeeded() == "6"
    assert run_isolated(split.find("torch/bin/torch_shm_manager")).succeeded() == "6"


@pytest.mark.parametrize("way", WAYS)
def test_each_of_torchs_libraries_loads_on_its_own(stage, driver, way):
    wheels = frameworks.torch_1_13(stage)
    split = stage.install(*wheels)
    names = [f"torch/lib/{path.name}" for path in (split.platlib / "torch/lib").iterdir()]
    for name in names:
        split.run(open_by_path(name), env=driver).failed(NOT_FOUND)
    repair(stage, way, split, wheels[:1])
    for name in names:
        split.run(open_by_path(name), env=driver).succeeded()
        assert dynamic(split.find(name)).tag == "RPATH"


def test_the_untouched_torch_imports_once_nvidias_wheels_are_repaired(stage):
    torch, *nvidia = frameworks.torch_1_13(stage)
    code = open_by_path("torch/lib/libtorch_global_deps.so") + "import nvidia.cudnn"
    stage.install(torch, *nvidia).run(code).failed("libcublas.so.11")
    stage.install(torch, *stage.repair(*nvidia).outputs).run(code).succeeded()


# NVRTC and cuDNN


def test_builtins_of_another_release_get_no_alias(stage):
    (wheel,) = frameworks.bundled_nvrtc_11_1(stage, builtins_soname="libnvrtc-builtins.so.11.3")
    report = stage.repair(wheel)
    assert report.changes() == []
    assert [library for _, library in unfixed(report)] == ["libnvrtc-builtins.so.11.1"]


def test_a_cudnn_with_fallback_names_gets_no_alias(stage):
    libraries = frameworks.cudnn_8("libm.so.6", "libnvrtc.so.%d.%d")
    report = stage.repair(stage.nvidia("cudnn-cu11", "cudnn", *libraries), "--keep-purelib")
    assert report.changes(kind="alias") == []


# TensorFlow and XLA


@pytest.mark.parametrize("way", WAYS)
def test_one_edit_is_enough_for_tensorflow(stage, way):
    wheels = frameworks.tensorflow_2_11(stage)
    plain = stage.install(*wheels, split=False)
    plain.run("import tensorflow").failed("libcudart.so.11.0")
    changes = repair(stage, way, plain, wheels[:1]).changes(kind="search-path")
    assert [change["file"] for change in changes] == [frameworks.TENSORFLOW_CALLER]
    assert dynamic(plain.find(frameworks.TENSORFLOW_CALLER)).tag == "RUNPATH"
    plain.run("import tensorflow").succeeded()


@pytest.mark.parametrize(
    "fields",
    [
        {"strings": ["tsl/platform/default/dso_loader.cc"]},
        {"imports": ["_ZN3tsl3Env7DefaultEv"]},
        {"opens": []},
    ],
    ids=["cpu-build", "calls-through-another-file", "no-dlopen"],
)
def test_a_file_that_only_resembles_xla_is_no_caller(stage, fields):
    def report_on(library: Library):
        return stage.repair(stage.wheel("app", under("app", library), tag=PY3_TAG))

    caller = frameworks.xla("libxla.so")
    assert report_on(caller).changes(kind="search-path") != []
    assert report_on(replace(caller, **fields)).changes() == []


def test_tensorflow_for_cuda_11_among_cuda_12_wheels(stage, wheelfix, tmp_path):
    plain = stage.install(*frameworks.tensorflow_2_11(stage, major=12), split=False)
    plain.run("import tensorflow").failed("libcudart.so.11.0")
    text = wheelfix("check", plain.prefix, expect=1).stdout
    wanted = frameworks.sonames(11, *frameworks.TENSORFLOW_PARTS)
    assert [word for word in ["CUDA 11", "CUDA 12", *wanted] if word not in text] == []

    before = snapshot(plain.prefix)
    wheelfix(plain.prefix, expect=1)
    assert snapshot(plain.prefix) == before

    fix = only(stage.check(plain.prefix, expect=1), library="libcudart.so.11.0")["fix"]
    assert fix in text
    links = [
        str(wheel.parent) for wheel in frameworks.toolkit(stage, 11, *frameworks.TENSORFLOW_PARTS)
    ]
    (tmp_path / "uv.toml").write_text(
        f"no-index = true\noffline = true\nno-cache = true\nfind-links = {links}\n"
    )
    folders = [wheelfix.program.parent, Path(sys.executable).parent, os.environ["PATH"]]
    run(["/bin/sh", "-c", fix], {"PATH": ":".join(map(str, folders))}, cwd=tmp_path).succeeded()
    plain.run("import tensorflow").succeeded()


def test_xla_outside_python_on_a_cuda_11_host(stage, wheelfix, tmp_path):
    folder = write_tree(tmp_path / "exla", under("lib", frameworks.xla("libxla_extension.so")))
    host = write_tree(tmp_path / "cuda", under("lib64", Library("libcudart.so.11.0")))
    env = {"LD_LIBRARY_PATH": host / "lib64"}
    run_in(folder, open_by_path("lib/libxla_extension.so"), env).failed("libcudart.so.12")

    text = wheelfix("check", folder, expect=1, env=env).stdout
    words = ["libxla_extension.so", "libcudart.so.12", "libcudart.so.11.0", "CUDA 11", "CUDA 12"]
    assert [word for word in words if word not in text] == []
    before = snapshot(folder)
    for options in ([], ["--force"]):
        wheelfix(*options, folder, expect=1, env=env)
        assert snapshot(folder) == before


@pytest.mark.parametrize("way", WAYS)
def test_every_file_of_jax_opens_cudart_for_itself(stage, way):
    wheels = frameworks.jax(stage)
    split = stage.install(*wheels)
    pjrt = open_by_path("jax_plugins/xla_cuda12/xla_cuda_plugin.so")
    split.run(pjrt).succeeded()
    split.run("import jax_cuda12_plugin._linalg").failed("libcudart.so.12")
    repair(stage, way, split, wheels[:2])
    split.run(pjrt).succeeded()
    split.run("import jax_cuda12_plugin._linalg").succeeded()


# The others


def test_onnxruntime_is_known_to_crash_without_a_driver(stage, driver):
    wheels = frameworks.onnxruntime(stage)
    finding = only(stage.repair(wheels[0]), code="crashes-without-driver")
    assert (finding["severity"], finding["files"]) == ("warning", [PROVIDER])
    with_driver = stage.check(stage.site(*wheels), expect=0, env=driver)
    assert with_driver.findings(code="crashes-without-driver") == []


@pytest.mark.parametrize("way", WAYS)
def test_ctranslate2_stops_asking_for_an_executable_stack(stage, way):
    wheels = frameworks.ctranslate2(stage, stack="execstack")
    split = stage.install(*wheels)
    code = (
        "import ctranslate2._ext\n"
        "print(*[row.split()[1] for row in open('/proc/self/maps') if '[stack]' in row])"
    )
    # From glibc 2.41 on this is an error, and the import is refused.
    repair(stage, way, split, wheels[:1], "--ignore", "executable-stack")
    before = split.run(code)
    assert before.stdout == "rwxp\n" or "cannot enable executable stack" in before.stderr
    repair(stage, way, split, wheels[:1], "--clear-execstack")
    assert split.run(code).succeeded() == "rw-p"


@pytest.mark.parametrize("way", WAYS)
def test_an_old_nvjitlink_on_ld_library_path_no_longer_wins(stage, tmp_path, way):
    wheels = frameworks.torch_2_5(stage)
    plain = stage.install(*wheels, split=False)
    env = {
        "LD_LIBRARY_PATH": write_tree(tmp_path, under("old", frameworks.nvjitlink("12_1"))) / "old"
    }
    code = "import torch._C as c; print(c.value())"
    assert plain.run(code).succeeded() == "2"
    plain.run(code, env=env).failed("undefined symbol: __nvJitLinkComplete_12_4")
    assert (
        "__nvJitLinkComplete_12_4"
        in stage.wheelfix("check", plain.prefix, expect=1, env=env).stdout
    )

    options = ["--path-tag", "rpath"] if way == "wheel" else []
    repair(stage, way, plain, wheels[:1], *options, env=env)
    assert dynamic(plain.find("nvidia/cusparse/lib/libcusparse.so.12")).tag == "RPATH"
    assert [plain.run(code, env=variables).succeeded() for variables in (env, {})] == ["2", "2"]


@pytest.mark.parametrize("way", WAYS)
def test_a_provider_that_the_catalog_does_not_know(stage, way):
    rocm = Library("libamdhip64.so.6", exports=["hip"], value=6)
    provider = stage.wheel("rocm-core", under("_rocm_core/lib", rocm), tag=PY3_TAG, purelib=True)
    wheel = stage.app(ext(rocm), requires=["rocm-core"])
    split = stage.install(wheel, provider)
    split.run(IMPORT).failed("libamdhip64.so.6")
    options = ["--with", provider] if way == "wheel" else []
    assert unfixed(repair(stage, way, split, [wheel], *options)) == set()
    assert split.run(IMPORT).succeeded() == "6"


# Wheels for other platforms


@pytest.mark.parametrize(
    ("toolchain", "platform"),
    [(AARCH64, "manylinux_2_36_aarch64"), (MUSL, "musllinux_1_2_x86_64")],
    ids=["aarch64", "musllinux"],
)
def test_a_wheel_for_another_platform_is_judged_by_its_own_loader(stage, toolchain, platform):
    """It needs a new entry, a twin and an alias. A program stands in for Python."""
    own = {"compiler": toolchain.c_compiler}
    cublas, leaf = replace(CUBLAS, **own), replace(LEAF, **own)
    core = Library(
        "libcore.so", exports=["core"], **calling(cublas, replace(leaf, soname="libleaf.so"), **own)
    )
    program = Program(
        rpath="$ORIGIN/lib", flags=["-Wl,--unresolved-symbols=ignore-all"], **calling(core, **own)
    )
    members = {"app/tool": program, **under("app/lib", core, leaf)}
    tag = f"py3-none-{platform}"
    wheel = stage.wheel("app", members, tag=tag, requires=["nvidia-cublas-cu11"])
    provider = stage.nvidia("cublas-cu11", "cublas", cublas, tag=tag)

    def start(app: Path, purelib: str):
        prefix = stage.new_folder("prefix")
        for archive, half in ((app, "lib64"), (provider, purelib)):
            site = prefix / half / PYTHON / "site-packages"
            site.mkdir(parents=True, exist_ok=True)
            run(["unzip", "-q", archive, "-d", site]).succeeded()
        return toolchain.run(prefix / "lib64" / PYTHON / "site-packages/app/tool", small_pages=True)

    start(wheel, "lib").failed("libcublas.so.11")
    report = stage.repair(wheel)
    assert unfixed(report) == set()
    assert [start(report.outputs[0], half).succeeded() for half in ("lib", "lib64")] == ["42", "42"]


def test_no_entry_is_promised_to_help_dlopen_under_musl(stage):
    """musl's dlopen searches only the program's path."""
    own = {"compiler": MUSL.c_compiler}
    module = opening(Module("_ext", **own), "libleaf.so.1")
    wheel = stage.app(
        module, under("app/lib", replace(LEAF, **own)), tag="py3-none-musllinux_1_2_x86_64"
    )
    report = stage.repair(wheel)
    assert report.changes() == []
    assert unfixed(report) == {("off-path", "libleaf.so.1")}


def test_a_plug_in_that_links_the_framework_repeats_none_of_its_warnings(stage):
    plug_in = Library(
        "libop.so", needs=["libtensorflow_framework.so.2"], rpath="$ORIGIN/../tensorflow"
    )
    ops = stage.wheel("ops", under("ops", plug_in), requires=["tensorflow"])
    report = stage.check(stage.site(*frameworks.tensorflow_2_11(stage, 12), ops), expect=1)
    assert only(report, library="libcublas.so.11")["import"] == "tensorflow"
