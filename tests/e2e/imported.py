"""Small environments in which the real interpreter judges what `check` says."""

import shutil
import sysconfig
from pathlib import Path

from fixtures.binaries import Library, Module
from fixtures.command import Report
from fixtures.environment import Environment, make_environment
from tests.e2e.stage import Stage, calling, under

SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
CORE = Library("libcore.so", exports=["core"])


def module(*libraries: Library, name="m", **fields) -> Module:
    return Module(name, **{**calling(*libraries), **fields})


def framework(library=CORE, init="from . import m", **more):
    """The members of `fw`, whose module loads `library`."""
    own = module(library, rpath="$ORIGIN/lib")
    return {"fw/__init__.py": init, "fw/m.so": own, **under("fw/lib", library), **more}


class Scene:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.environment: Environment = make_environment(stage.new_folder("env"))
        self.prefix, self.site = self.environment.prefix, self.environment.purelib

    def add(self, name, members, **options) -> Path:
        wheel = self.stage.wheel(name, members, **options)
        shutil.unpack_archive(wheel, self.site, "zip")
        return wheel

    def fails(self, code, saying, *options, env=None) -> Report:
        self.environment.run(code, env=env).failed(saying)
        return self.stage.check(self.prefix, *options, expect=1, env=env)

    def works(self, code, *options, env=None) -> Report:
        self.environment.run(code, env=env).succeeded()
        return self.stage.check(self.prefix, *options, expect=0, env=env)

    def repair(self, *options, expect=0) -> Report:
        return self.stage.wheelfix("--json", self.prefix, *options, expect=expect)


def errors(report: Report) -> list[str]:
    return [finding["code"] for finding in report.findings(severity="error", fixed=False)]


def graded(report: Report, library: str) -> set[tuple[str, str]]:
    return {(each["code"], each["severity"]) for each in report.findings(library=library)}
