"""Compares `check` with the real import. Each comparison is a subtest, so the test goes on."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from fixtures.environment import make_environment
from tests.real.downloads import interpreter
from tests.real.installs import uv_install, uv_pip
from tests.real.slim_host import SlimHost


def install(prefix: Path, *requirements: str) -> None:
    """These releases, whatever they require."""
    uv_install("--python", prefix / "bin/python", "--no-deps", *requirements).succeeded()


def uninstall(prefix: Path, *names: str) -> None:
    uv_pip("uninstall", "--python", prefix / "bin/python", *names).succeeded()


def environment_with(prefix: Path, *requirements: str, split: bool = False) -> Path:
    """A new environment with these releases and what they require."""
    python = make_environment(prefix, split=split, python=interpreter("3.11")).python
    uv_install("--python", python, *requirements).succeeded()
    return prefix


def words_of(findings: list) -> str:
    return json.dumps(findings, ensure_ascii=False)


@dataclass(frozen=True)
class Verdicts:
    folder: Path
    host: SlimHost
    subtests: pytest.Subtests

    def python(self, prefix, code, *arguments, env=None):
        return self.host.run(prefix / "bin/python", "-c", code, *arguments, env=env)

    def works(self, prefix, code, *, targets=(), env=None):
        self.python(prefix, code, env=env).succeeded()
        with self.subtests.test(f"works: {code}"):
            report = self.host.wheelfix("check", *targets or [prefix], env=env)
            assert [error["message"] for error in report.findings(severity="error")] == []
            assert report.code == 0

    def fails(self, prefix, code, *, saying, naming, targets=(), env=None):
        """The import's output has `saying`, and the errors of `check` have each of `naming`."""
        self.python(prefix, code, env=env).failed(saying)
        with self.subtests.test(f"fails: {saying}"):
            report = self.host.wheelfix("check", *targets or [prefix], env=env)
            assert report.code == 1
            errors = words_of(report.findings(severity="error"))
            assert [word for word in naming if word not in errors] == [], errors

    def warns(self, prefix, *, naming):
        with self.subtests.test(f"warns: {naming}"):
            report = self.host.wheelfix("check", prefix)
            assert report.code == 0, words_of(report.findings(severity="error"))
            warnings = words_of(report.findings(severity="warning"))
            assert [word for word in naming if word not in warnings] == [], warnings
