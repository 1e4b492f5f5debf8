"""The steps that the real-wheel tests share: install, repair either way, and unpack."""

import shutil
import zipfile
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from fixtures.command import Report, Wheelfix
from fixtures.environment import Environment, make_environment
from fixtures.record import wheel_record_problems
from tests.real.downloads import WHEELS, interpreter

WAYS = ("wheel", "in-place")
LOAD = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"
MULTIPLY = "import torch; print((torch.ones(2, 3) @ torch.ones(3, 2)).sum().item())"
# Without these, TensorFlow and JAX look for a cloud's metadata service.
OFFLINE = {"NO_GCE_CHECK": "true", "TPU_SKIP_MDS_QUERY": "1"}


@dataclass(frozen=True)
class Lab:
    """A scratch folder that holds one test's environments and repaired wheels."""

    folder: Path
    download_cache: Path
    """Where uv keeps downloaded wheels unpacked, so that installing one again only links it."""

    @property
    def wheelfix(self) -> Wheelfix:
        return Wheelfix(self.folder)

    def environment(self, wheels, *, python="3.11", split=True) -> Environment:
        prefix = self.folder / ("split" if split else "plain")
        environment = make_environment(prefix, split=split, python=interpreter(python))
        self.install(environment, wheels)
        return environment

    def install(self, environment, wheels):
        if downloaded := [wheel for wheel in wheels if wheel.parent == WHEELS]:
            environment.install(*downloaded, cache=self.download_cache)
        if made := [wheel for wheel in wheels if wheel.parent != WHEELS]:
            environment.install(*made, cache=self.folder / "uv")

    def repair(self, way, environment, wheels, *options, env=None) -> Report:
        """Repairs the environment in place, or repairs `wheels` and installs them over it."""
        if way == "in-place":
            return self.repair_in_place(environment.prefix, *options, env=env)
        report = self.repair_wheels(wheels, *options)
        self.install(environment, self.outputs(report))
        return report

    def repair_wheels(self, wheels, *options) -> Report:
        """Also checks that each RECORD is right and that a second run has nothing to do."""
        report = self.wheelfix("--json", *options, *wheels, expect=0)
        outputs = self.outputs(report)
        assert len(outputs) == len(wheels)
        for output in outputs:
            assert wheel_record_problems(output) == []
        again = self.wheelfix("--json", "--dry-run", "-w", "again", *options, *outputs, expect=0)
        assert again.changes() == []
        return report

    def repair_in_place(self, target, *options, env=None) -> Report:
        """Also checks that `check` passes afterwards and that a second run has nothing to do."""
        report = self.wheelfix("--json", *options, target, env=env, expect=0)
        self.wheelfix("check", target, env=env, expect=0)
        assert self.wheelfix("--json", *options, target, env=env, expect=0).changes() == []
        return report

    def outputs(self, report) -> list[Path]:
        return [self.folder / output for output in report.outputs]


def replacing(wheels: list[Path], repaired: list[Path]) -> list[Path]:
    """`wheels`, with each repaired one in the place of its original."""
    by_project = {wheel.name.split("-")[0].lower(): wheel for wheel in [*wheels, *repaired]}
    return list(by_project.values())


def extract(wheel: Path, pattern: str, destination: Path) -> Path:
    """Copies the one member that matches `pattern` to the file `destination`."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel) as archive:
        (name,) = [name for name in archive.namelist() if fnmatch(name, pattern)]
        with archive.open(name) as member, destination.open("wb") as file:
            shutil.copyfileobj(member, file)
    destination.chmod(0o755)
    return destination


def conda_like_prefix(prefix: Path, libraries: dict[str, Path]) -> Path:
    """A prefix with copies of these libraries, and nothing else. Returns its lib folder."""
    (prefix / "conda-meta").mkdir(parents=True)
    (prefix / "lib").mkdir()
    for name, source in libraries.items():
        shutil.copy(source, prefix / "lib" / name)
    return prefix / "lib"
