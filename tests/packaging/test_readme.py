"""The wheelfix commands of the README, as written."""

import re
import tomllib

from fixtures.binaries import Library, Module
from fixtures.command import ROOT
from fixtures.demo import IMPORT, make_wheels
from fixtures.environment import make_environment
from fixtures.tree import snapshot
from fixtures.wheels import make_wheel
from tests.packaging.pages import blocks, shell

README = (ROOT / "README.md").read_text()
NOT_FOUND = "cannot open shared object file"
CHECK, REPAIR, UNDO, REPAIR_WHEELS, BUNDLE = re.findall(r"^wheelfix .*#.*", README, re.MULTILINE)


def test_explain_repair_and_undo(tmp_path, build):
    environment = make_environment(tmp_path / ".venv", split=True)
    environment.install(*make_wheels(tmp_path / "wheels"))
    before = snapshot(environment.prefix)
    environment.run(IMPORT).failed(NOT_FOUND)
    shell(CHECK, tmp_path, build).failed("libcublas.so.11")
    shell(REPAIR, tmp_path, build).succeeded()
    assert environment.run(IMPORT).succeeded() == "42"
    shell(UNDO, tmp_path, build).succeeded()
    assert snapshot(environment.prefix) == before


def test_repair_wheels(tmp_path, build, split_env):
    split_env.install(*make_wheels(tmp_path / "dist"))
    split_env.run(IMPORT).failed(NOT_FOUND)
    shell(REPAIR_WHEELS, tmp_path, build).succeeded()
    split_env.install(*(tmp_path / "wheelhouse").iterdir())
    assert split_env.run(IMPORT).succeeded() == "42"


def test_release(tmp_path, build, plain_env):
    helper = Library("libhelper.so.1", exports=["helper"], value=7)
    libraries = helper.write(tmp_path / "libraries" / helper.soname).parent
    module = Module("example", needs=[helper], imports=["helper"])
    plain_env.install(make_wheel(tmp_path / "dist", "example", {"example.so": module}))
    plain_env.run(IMPORT).failed(NOT_FOUND)
    shell(BUNDLE, tmp_path, build, LD_LIBRARY_PATH=libraries).succeeded()
    plain_env.install(*tmp_path.glob("wheelhouse/*manylinux*"))
    assert plain_env.run(IMPORT).succeeded() == "7"


def test_the_pipeline_line_is_the_one_that_the_recipe_tests_run():
    (line,) = re.findall(r"^```toml\n(.*?)^```", README, re.MULTILINE | re.DOTALL)
    recipe = tomllib.loads(blocks("pipelines.md", "A CUDA extension")[0])
    assert tomllib.loads(line).items() <= recipe["tool"]["cibuildwheel"]["linux"].items()
