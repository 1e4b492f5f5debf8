"""The recipes of docs/releasing.md and docs/images.md, as written."""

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
from fixtures.tree import write_tree
from fixtures.wheels import PY3_TAG, make_wheel, read_members
from tests.packaging.pages import blocks, shell
from tests.real.bare_root import import_in, make_bare_root
from tests.real.downloads import download
from tests.real.installs import uv_install

PAGE = "releasing.md"
NOT_FOUND = "cannot open shared object file"
HELPER = Library("libhelper.so.1", exports=["helper"], value=7)


def pack_wheelfix(folder, build):
    """Stands in for the portable wheel, which takes minutes to make."""
    return make_wheel(
        folder, "wheelfix", {".data/scripts/wheelfix": build / "wheelfix"}, tag=PY3_TAG
    )


def follow_cibuildwheel(module, folder, build, **variables):
    """Does with the recipe what cibuildwheel does in its container. Returns the wheel it takes."""
    project = tomllib.loads(blocks(PAGE, "A CUDA extension")[0])
    members = {"demo/__init__.py": "", "demo/_kernels.so": module}
    requires = project["project"]["dependencies"]
    wheel = make_wheel(folder / "built", "demo", members, requires=requires)
    pack_wheelfix(folder / "tools", build)
    builder = make_environment(folder / "builder")

    recipe = project["tool"]["cibuildwheel"]["linux"]
    commands = f"{recipe['before-build']} && {recipe['repair-wheel-command']}"
    script = commands.format(project=folder, wheel=wheel, dest_dir=folder / "repaired")
    shell(
        script, folder, builder.prefix / "bin", PIP_PYTHON=builder.python, **variables
    ).succeeded()
    (output,) = (folder / "repaired").iterdir()
    assert "manylinux" in output.name
    shell(f"twine check {output}", folder).succeeded()
    return wheel, output


def bundled_in(wheel):
    return [Path(name).name.split("-")[0] for name in read_members(wheel) if ".libs/" in name]


def assert_cured_in_both_layouts(folder, built, repaired, others, code, expected):
    for split in (False, True):
        environment = make_environment(folder / f"split-{split}", split=split)
        environment.install(*built, *others)
        environment.run(code).failed(NOT_FOUND)
        environment.install(*repaired)
        assert environment.run(code).succeeded() == expected


def test_a_cuda_extension(tmp_path, build):
    cudart = Library("libcudart.so.13", exports=["cudaMalloc"], value=30)
    members = {"nvidia/cu13/lib/libcudart.so.13": cudart}
    runtime = make_wheel(tmp_path, "nvidia-cuda-runtime", members, tag=PY3_TAG, purelib=True)
    module = Module("_kernels", needs=[cudart, HELPER], imports=["cudaMalloc", "helper"])
    libraries = write_tree(tmp_path / "libraries", {cudart.soname: cudart, HELPER.soname: HELPER})
    wheel, output = follow_cibuildwheel(module, tmp_path, build, LD_LIBRARY_PATH=libraries)
    assert bundled_in(output) == ["libhelper"]
    code = "from demo import _kernels; print(_kernels.value())"
    assert_cured_in_both_layouts(tmp_path, [wheel], [output], [runtime], code, "37")


def compile_with_nvcc(source, output, *libraries):
    nvcc = ["nvcc", "--shared", "--cudart=shared", "-Xcompiler=-fPIC", "-o", output]
    source = Path(__file__).with_name(source)
    run([*nvcc, "-I", sysconfig.get_path("include"), source, *libraries]).succeeded()
    return output


needs_cuda_13 = pytest.mark.skipif(
    not shutil.which("nvcc") or "release 13" not in run(["nvcc", "--version"]).stdout,
    reason="needs the nvcc of CUDA 13",
)


@pytest.mark.real
@needs_cuda_13
def test_a_real_cuda_extension(tmp_path, build):
    module = compile_with_nvcc("cuda_extension.cu", tmp_path / "_kernels.so", "-lcurand", "-lyaml")
    wheel, output = follow_cibuildwheel(module, tmp_path, build)
    assert bundled_in(output) == ["libyaml"]
    nvidia = download("nvidia-cuda-runtime==13.*", "nvidia-curand==10.4.*")
    code = "from demo import _kernels; print(*_kernels.describe())"
    assert_cured_in_both_layouts(tmp_path, [wheel], [output], nvidia, code, "13 10 1")


@pytest.mark.real
@needs_cuda_13
def test_an_included_nvrtc_compiles_a_kernel(tmp_path, wheelfix):
    source = """#include <nvrtc.h>
        int compile(void) {
            nvrtcProgram program;
            nvrtcCreateProgram(&program, "__global__ void k(int *p) { *p = 1; }", "k.cu", 0, 0, 0);
            return nvrtcCompileProgram(program, 0, 0);
        }"""
    toolkit = Path(shutil.which("nvcc")).parent.parent
    flags = [f"-I{toolkit}/include", f"-L{toolkit}/lib64", "-lnvrtc"]
    module = Module("_jit", imports=["compile"], source=source, flags=flags)
    wheel = make_wheel(tmp_path, "demo", {"demo/_jit.so": module})
    (output,) = wheelfix.repair("--bundle", "--strict", "--include", "libnvrtc*", wheel)
    code = "from demo import _jit; print(_jit.value())"
    root = make_bare_root(tmp_path / "root")
    import_in(root, wheel, code).failed(NOT_FOUND)
    assert import_in(root, output, code).succeeded() == "0"


def follow_torch_recipe(environment, module, folder, build, **variables):
    members = {"demo/__init__.py": "", "demo/_ops.so": module}
    wheel = make_wheel(folder / "dist", "demo", members, requires=["torch"])
    recipe = blocks(PAGE, "A torch extension")[0]
    shell(recipe, folder, build, environment.prefix / "bin", **variables).succeeded()
    (output,) = (folder / "wheelhouse").iterdir()
    assert "manylinux" in output.name
    return wheel, output


def test_a_torch_extension(tmp_path, build, plain_env):
    c10 = Library("libc10.so", exports=["c10"], value=30)
    torch = make_wheel(tmp_path, "torch", {"torch/lib/libc10.so": c10})
    plain_env.install(torch)
    libraries = HELPER.write(tmp_path / "libraries" / HELPER.soname).parent
    path = f"{plain_env.platlib}/torch/lib:{libraries}"
    module = Module("_ops", needs=[c10, HELPER], imports=["c10", "helper"], rpath=path)
    wheel, output = follow_torch_recipe(plain_env, module, tmp_path, build)
    assert bundled_in(output) == ["libhelper"]
    shutil.rmtree(plain_env.prefix)
    shutil.rmtree(libraries)
    code = "from demo import _ops; print(_ops.value())"
    assert_cured_in_both_layouts(tmp_path, [wheel], [output], [torch], code, "37")


@pytest.mark.real
def test_a_real_torch_extension(tmp_path, build, plain_env, split_env):
    for environment in (plain_env, split_env):
        uv_install("--python", environment.python, "torch==2.5.1").succeeded()
    torch, compiled = plain_env.platlib / "torch", tmp_path / "ops.o"
    compiler = ["g++", "-std=c++17", "-D_GLIBCXX_USE_CXX11_ABI=0", "-fPIC", f"-I{torch}/include"]
    source = Path(__file__).with_name("torch_extension.cc")
    run([*compiler, "-c", source, "-o", compiled]).succeeded()
    libraries = [f"-L{torch}/lib", "-ltorch_cpu", "-lc10", "-lyaml", "-lstdc++"]
    module = Module("_ops", imports=["compute"], flags=[str(compiled), *libraries])
    wheel, output = follow_torch_recipe(plain_env, module, tmp_path, build)
    assert bundled_in(output) == ["libyaml"]

    code = "from demo import _ops; print(_ops.value())"
    plain_env.install(wheel)
    plain_env.run(code).failed("libtorch_cpu.so", NOT_FOUND)
    plain_env.install(output)
    assert plain_env.run(code).succeeded() == "42"
    # Here torch itself finds NVIDIA's libraries only through its Python code.
    split_env.install(output)
    assert split_env.run(f"import torch; {code}").succeeded() == "42"


def test_a_libfoo_and_foo_pair(tmp_path, build):
    foo = Library("libfoo.so.1", needs=[HELPER], imports=["helper"], exports=["foo"], value=30)
    bindings = {"foo/_foo.so": Module("_foo", needs=[foo], imports=["foo"])}
    built = [
        make_wheel(tmp_path / "dist", "foo", bindings, requires=["libfoo"]),
        make_wheel(tmp_path / "dist", "libfoo", {"libfoo/lib/libfoo.so.1": foo}),
    ]
    libraries = write_tree(tmp_path / "libraries", {foo.soname: foo, HELPER.soname: HELPER})
    recipe = blocks(PAGE, "A libfoo and foo pair")[0]
    shell(recipe, tmp_path, build, LD_LIBRARY_PATH=libraries).succeeded()
    repaired = sorted((tmp_path / "wheelhouse").iterdir())
    assert [bundled_in(wheel) for wheel in repaired] == [[], ["libhelper"]]
    code = "from foo import _foo; print(_foo.value())"
    assert_cured_in_both_layouts(tmp_path, built, repaired, [], code, "37")


def test_dockerfile(tmp_path, split_env, build):
    (dockerfile,) = blocks("images.md", "Dockerfile")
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
    gate, _ = blocks("images.md", "A gate")
    assert shell(gate, tmp_path, build).code == 1
    wheelfix("-w", "dist", broken, expect=0)
    shell(gate, tmp_path, build).succeeded()
    broken.write_bytes(b"not a wheel")
    assert shell(gate, tmp_path, build).code == 2


def test_listing_the_gates_objections(tmp_path, build, broken):
    gate, listing = blocks("images.md", "A gate")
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
