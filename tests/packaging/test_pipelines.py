"""The recipes of docs/pipelines.md, as written."""

import json
import re
import shutil
import sysconfig
import tomllib
from pathlib import Path

import pip
import pytest

from fixtures.binaries import Library, Module
from fixtures.demo import IMPORT, make_wheels
from fixtures.environment import make_environment
from fixtures.loader import run
from fixtures.wheels import PY3_TAG, make_wheel, read_members
from tests.packaging.pages import blocks, shell
from tests.real.downloads import download

PAGE = "pipelines.md"
NOT_FOUND = "cannot open shared object file"
HELPER = Library("libhelper.so.1", exports=["helper"], value=7)


def pack_wheelfix(folder, build):
    """Stands in for the portable wheel, which takes minutes to make."""
    return make_wheel(
        folder, "wheelfix", {".data/scripts/wheelfix": build / "wheelfix"}, tag=PY3_TAG
    )


def follow_cibuildwheel(module, requirement, folder, build):
    """Does with the recipe what cibuildwheel does in its container. Returns the wheel it takes."""
    members = {"demo/__init__.py": "", "demo/_kernels.so": module}
    wheel = make_wheel(folder / "built", "demo", members, requires=[requirement])
    pack_wheelfix(folder / "tools", build)
    builder = make_environment(folder / "builder")
    libraries = HELPER.write(folder / "libraries" / HELPER.soname).parent

    recipe = tomllib.loads(blocks(PAGE, "cibuildwheel")[0])["tool"]["cibuildwheel"]["linux"]
    commands = " && ".join([recipe["before-build"], *recipe["repair-wheel-command"]])
    script = commands.format(project=folder, wheel=wheel, dest_dir=folder / "repaired")
    variables = {"LD_LIBRARY_PATH": libraries, "PIP_PYTHON": builder.python}
    shell(script, folder, builder.prefix / "bin", **variables).succeeded()
    shutil.rmtree(libraries)

    (output,) = (folder / "repaired").iterdir()
    assert "manylinux" in output.name
    assert not any("libcudart" in name for name in read_members(output))
    return output


def assert_only_wheelfix_was_lacking(output, runtime, code, expected, folder):
    """`output` works in both layouts; what auditwheel alone makes of the same input does not."""
    HELPER.write(folder / "libraries" / HELPER.soname)
    audit = "auditwheel repair --exclude 'libcudart*' -w audited built/*.whl"
    shell(audit, folder, LD_LIBRARY_PATH=folder / "libraries").succeeded()
    audited = folder / "audited" / output.name
    for split in (False, True):
        environment = make_environment(folder / f"split-{split}", split=split)
        environment.install(audited, runtime)
        environment.run(code).failed("libcudart.so", NOT_FOUND)
        environment.install(output)
        assert environment.run(code).succeeded() == expected
    assert complaints(output) == complaints(audited)


def complaints(wheel):
    checks = [f"twine --no-color check {wheel.name}", f"check-wheel-contents {wheel.name}"]
    outcomes = [shell(check, wheel.parent) for check in checks]
    assert all(wheel.name in outcome.text for outcome in outcomes), outcomes
    return [(outcome.code, outcome.text) for outcome in outcomes]


def test_cibuildwheel(tmp_path, build):
    cudart = Library("libcudart.so.12", exports=["cudaMalloc"], value=30)
    members = {"nvidia/cuda_runtime/lib/libcudart.so.12": cudart}
    runtime = make_wheel(tmp_path, "nvidia-cuda-runtime-cu12", members, tag=PY3_TAG, purelib=True)
    needs = [cudart, HELPER]
    libc = ["-Wl,--no-as-needed"]  # auditwheel refuses a module that does not name one
    module = Module("_kernels", needs=needs, imports=["cudaMalloc", "helper"], flags=libc)
    output = follow_cibuildwheel(module, "nvidia-cuda-runtime-cu12", tmp_path, build)
    code = "from demo import _kernels; print(_kernels.value())"
    assert_only_wheelfix_was_lacking(output, runtime, code, "37", tmp_path)


@pytest.mark.real
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_cibuildwheel_with_a_cuda_extension(tmp_path, build):
    major = int(re.search(r"release (\d+)", run(["nvcc", "--version"]).succeeded())[1])
    project = "nvidia-cuda-runtime" if major >= 13 else f"nvidia-cuda-runtime-cu{major}"
    (runtime,) = download(f"{project}=={major}.*")
    minor = int(runtime.name.split("-")[1].split(".")[1])

    module = tmp_path / "_kernels.so"
    nvcc = ["nvcc", "--shared", "--cudart=shared", "-Xcompiler=-fPIC", "-o", module]
    source = Path(__file__).with_name("cuda_extension.cu")
    helper = HELPER.write(tmp_path / "libhelper.so")
    run([*nvcc, "-I", sysconfig.get_path("include"), source, helper]).succeeded()

    output = follow_cibuildwheel(module, project, tmp_path, build)
    code = "from demo import _kernels; print(*_kernels.describe())"
    expected = f"{major * 1000 + minor * 10} 7"
    assert_only_wheelfix_was_lacking(output, runtime, code, expected, tmp_path)


def test_dockerfile(tmp_path, split_env, build):
    (dockerfile,) = blocks(PAGE, "Dockerfile")
    steps = re.findall(r"^RUN (.*)", dockerfile.replace("\\\n", ""), re.MULTILINE)
    wheels = make_wheels(tmp_path / "wheels")
    (tmp_path / "requirements.txt").write_text("".join(f"{wheel}\n" for wheel in wheels))
    pack_wheelfix(tmp_path, build)
    (split_env.purelib / "pip").symlink_to(Path(pip.__file__).parent)

    shell("\n".join(steps), tmp_path, split_env.prefix / "bin").succeeded()
    assert split_env.run(IMPORT).succeeded() == "42"
    shell("wheelfix undo --python python3", tmp_path, split_env.prefix / "bin").succeeded()
    split_env.run(IMPORT).failed(NOT_FOUND)


@pytest.fixture
def broken(tmp_path):
    members = {"demo/_ext.so": Module("_ext", needs=[HELPER]), "demo/lib/libhelper.so.1": HELPER}
    return make_wheel(tmp_path / "dist", "demo", members)


def test_gate(tmp_path, build, wheelfix, broken):
    gate, _ = blocks(PAGE, "A gate")
    assert shell(gate, tmp_path, build).code == 1
    wheelfix("-w", "dist", broken, expect=0)
    shell(gate, tmp_path, build).succeeded()
    broken.write_bytes(b"not a wheel")
    assert shell(gate, tmp_path, build).code == 2


def test_listing_the_gates_objections(tmp_path, build, broken):
    gate, listing = blocks(PAGE, "A gate")
    shell(gate, tmp_path, build).failed()
    (finding,) = json.loads((tmp_path / "report.json").read_text())["targets"][0]["findings"]
    row = [f"dist/{broken.name}", "error", finding["code"], "libhelper.so.1"]
    assert shell(listing, tmp_path).succeeded().split("\t") == row


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_installers_prefer_the_build_tag(tmp_path, build, split_env, installer):
    example, cublas = make_wheels(tmp_path / "index")
    install = ["install", "--no-index", "--force-reinstall", "-f", tmp_path / "index", "example"]
    getattr(split_env, installer)(*install).succeeded()
    split_env.run(IMPORT).failed(NOT_FOUND)

    (tmp_path / "dist").mkdir()
    shutil.copy(example, tmp_path / "dist")
    shell(blocks(PAGE, "Publishing a repaired wheel")[0], tmp_path, build).succeeded()
    (tagged,) = (tmp_path / "upload").iterdir()
    shutil.copy(tagged, tmp_path / "index")
    assert set((tmp_path / "index").iterdir()) == {example, cublas, example.with_name(tagged.name)}
    assert tagged.name != example.name
    getattr(split_env, installer)(*install).succeeded()
    assert split_env.run(IMPORT).succeeded() == "42"
