"""Folders of a test that stand for the kernel's own, in a mount namespace."""

import os
import shlex

import pytest

from fixtures.command import BUILD, ROOT, Report
from fixtures.loader import run
from fixtures.tree import write_tree

UNSHARE = ["unshare", "--map-root-user", "--mount"]


def nvidia_module(version: str) -> dict:
    line = f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {version}  Tue Oct  8 2024\n"
    return {"/proc/driver": {"nvidia/version": line}}


def check_under(mounts: dict, stage, *arguments, env=None) -> Report:
    """`mounts` gives the files that each folder is to hold."""
    if run([*UNSHARE, "mount", "--bind", ROOT / "fixtures", "/proc/driver"]).code != 0:
        pytest.skip("this machine allows no mount namespace")
    steps = [
        f"mount --bind {shlex.quote(str(write_tree(stage.new_folder('mount'), files)))} {place}"
        for place, files in mounts.items()
    ]
    script = " && ".join([*steps, 'exec "$@"'])
    check = [BUILD / "wheelfix", "check", "--json", *arguments]
    done = run([*UNSHARE, "sh", "-c", script, "sh", *check], {**os.environ, **(env or {})})
    return Report(check, done.code, done.stdout, done.stderr)
