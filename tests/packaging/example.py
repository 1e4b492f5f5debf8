"""The work that each installed copy of wheelfix has to do."""

import os
import shutil
from pathlib import Path

from fixtures.binaries import Library, Module
from fixtures.demo import IMPORT, make_wheels
from fixtures.environment import make_environment
from fixtures.loader import Argument, run
from fixtures.wheels import make_wheel


def assert_repairs(command: list[Argument], folder: Path, variables=None) -> None:
    """Runs `command` in `folder`, on a wheel that does not load until it has been repaired."""
    example, cublas = make_wheels(folder)
    environment = make_environment(folder / "judge", split=True)
    environment.install(example, cublas)
    environment.run(IMPORT).failed("libcublas.so.11: cannot open shared object file")
    run([*command, example.name], variables, cwd=folder).succeeded()
    environment.install(folder / "wheelhouse" / example.name)
    assert environment.run(IMPORT).succeeded() == "42"


def assert_explains_and_repairs_in_place(command: list[Argument], folder: Path) -> None:
    environment = make_environment(folder / "judge", split=True)
    environment.install(*make_wheels(folder))
    environment.run(IMPORT).failed("libcublas.so.11: cannot open shared object file")
    explanation = run([*command, "check", environment.prefix], cwd=folder)
    assert explanation.code == 1
    explanation.failed("libcublas.so.11", "example.so")
    run([*command, environment.prefix], cwd=folder).succeeded()
    assert environment.run(IMPORT).succeeded() == "42"


def assert_releases(command: list[Argument], folder: Path) -> None:
    helper = Library("libhelper.so.1", exports=["helper"], value=7)
    libraries = helper.write(folder / "libraries" / helper.soname).parent
    module = Module("example", needs=[helper], imports=["helper"])
    wheel = make_wheel(folder, "example", {"example.so": module})
    environment = make_environment(folder / "judge")
    environment.install(wheel)
    environment.run(IMPORT).failed("libhelper.so.1: cannot open shared object file")

    variables = {**os.environ, "LD_LIBRARY_PATH": libraries}
    run([*command, "--bundle", wheel.name], variables, cwd=folder).succeeded()
    shutil.rmtree(libraries)
    (released,) = folder.glob("wheelhouse/example-*manylinux*.whl")
    environment.install(released)
    assert environment.run(IMPORT).succeeded() == "7"


def assert_does_all_three_jobs(command: list[Argument], folder: Path) -> None:
    """It explains an import, repairs an environment and a wheel, and releases a wheel."""
    assert_explains_and_repairs_in_place(command, folder / "explain")
    assert_repairs(command, folder / "repair")
    assert_releases(command, folder / "release")
