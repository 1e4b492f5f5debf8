"""The limit on the depth of dependencies."""

import json
import re
import resource
import subprocess
from pathlib import Path

import pytest

from fixtures.binaries import Library, Module
from fixtures.tree import snapshot
from tests.e2e.stage import EXT, run_in

DEPTH_LIMIT = 256
BARE = ["-nostdlib", "-s"]


def chain(stage, length: int, runpath: str = "$ORIGIN") -> Path:
    """A module above `length` libraries, each of which needs the next."""
    link = Library("libthis.so", needs=["libnext.so"], runpath=runpath, flags=BARE).compile()
    members = {
        f"app/lib{at:04}.so": link.replace(b"libthis", b"lib%04d" % at).replace(
            b"libnext", b"lib%04d" % (at + 1)
        )
        for at in range(1, length)
    }
    members[f"app/lib{length:04}.so"] = Library(flags=BARE)
    return stage.app(Module("_ext", needs=["lib0001.so"], runpath=runpath), members)


def under_two_gibibytes(wheelfix, *arguments) -> subprocess.CompletedProcess:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    # A sanitizer reserves terabytes of addresses.
    is_sanitized = re.search(rb"__[at]san_init", wheelfix.program.read_bytes())
    command = [wheelfix.program, "-j2", *arguments]
    return subprocess.run(
        command,
        cwd=wheelfix.cwd,
        capture_output=True,
        text=True,
        preexec_fn=None if is_sanitized else cap,
    )


def test_a_chain_just_within_the_limit(stage):
    site = stage.site(chain(stage, DEPTH_LIMIT - 1))
    run_in(site).succeeded()
    assert stage.check("--tree", site, expect=0).findings() == []


@pytest.mark.parametrize("command", ["check", "repair"])
def test_a_chain_past_the_limit_is_refused_and_stops_no_other_wheel(
    stage, wheelfix, healthy, command
):
    wheel = chain(stage, DEPTH_LIMIT + 1)
    site = stage.site(wheel)
    before = snapshot(site)
    done = under_two_gibibytes(wheelfix, command, "--json", wheel, site, healthy)
    assert done.returncode == 2
    deep_wheel, deep_site, other = json.loads(done.stdout)["targets"]
    for target in (deep_wheel, deep_site):
        assert all(word in target["error"] for word in (target["path"], EXT, str(DEPTH_LIMIT)))
    assert (other["status"], snapshot(site)) == ("unchanged", before)
    assert not (stage.folder / "wheelhouse" / wheel.name).exists()


@pytest.mark.parametrize("command", ["check", "repair"])
def test_a_chain_that_only_a_repair_would_take_past_the_limit(stage, wheelfix, command):
    wheel = chain(stage, DEPTH_LIMIT + 1, runpath="$ORIGIN/none")
    done = under_two_gibibytes(wheelfix, command, wheel)
    assert done.returncode == 2 and str(DEPTH_LIMIT) in done.stderr, done
