"""The broken wheel that each installed copy of wheelfix has to repair."""

from pathlib import Path

from fixtures.demo import IMPORT, make_wheels
from fixtures.environment import make_environment
from fixtures.loader import Argument, run


def assert_repairs(command: list[Argument], folder: Path, variables=None) -> None:
    """Runs `command` in `folder`, on a wheel that does not load until it has been repaired."""
    example, cublas = make_wheels(folder)
    environment = make_environment(folder / "judge", split=True)
    environment.install(example, cublas)
    environment.run(IMPORT).failed("libcublas.so.11: cannot open shared object file")
    run([*command, example.name], variables, cwd=folder).succeeded()
    environment.install(folder / "wheelhouse" / example.name)
    assert environment.run(IMPORT).succeeded() == "42"
