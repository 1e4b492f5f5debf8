"""Installing from the index through caches that are kept, so that a second install only links."""

import sys
from pathlib import Path

from fixtures.loader import Argument, Outcome, run
from tests.real.downloads import CACHE

# Without these, some imports look for a cloud's metadata service or report their use.
QUIET = {
    "NO_GCE_CHECK": "true",
    "TPU_SKIP_MDS_QUERY": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


def uv_pip(*arguments: Argument) -> Outcome:
    uv = [Path(sys.executable).with_name("uv"), "--no-config", "--cache-dir", CACHE / "uv"]
    return run([*uv, "pip", *arguments], timeout=3600)


def uv_install(*arguments: Argument) -> Outcome:
    return uv_pip("install", "--only-binary=:all:", *arguments)


def conda_install(prefix: Path, *arguments: Argument) -> Outcome:
    verb = "install" if (prefix / "conda-meta").exists() else "create"
    places = ["--root-prefix", CACHE / "micromamba", "--prefix", prefix]
    channel = ["--override-channels", "--channel", "conda-forge"]
    command = ["micromamba", verb, "--yes", "--quiet", "--no-pyc", *places, *channel, *arguments]
    return run(command, timeout=3600)
