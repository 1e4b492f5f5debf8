"""--bundle beside auditwheel, on a huge wheel that needs no copy and a tiny one that needs many."""

import os
import re
import shutil
import sysconfig
import tempfile
import zipfile
from pathlib import Path

from fixtures.binaries import Module
from fixtures.loader import run
from fixtures.wheels import PLATFORM, make_wheel
from tests.bench.measure import print_table
from tests.real import stacks
from tests.real.downloads import CACHE, pick

# What auditwheel's users have to list by hand for torch 1.13.0.
TORCH_EXCLUDES = ["libcuda.so*", "libcudart*", "libcublas*", "libcudnn*", "libnvrtc*"]


def unpacked_package(package: str) -> Path:
    """The Debian package and all that this machine lacks for it, unpacked in the cache."""
    root = CACHE / "debian" / package
    if not root.exists():
        plan = run(["apt-get", "install", "--simulate", "--no-install-recommends", package])
        lacking = re.findall(r"^Inst (\S+)", plan.succeeded(), re.MULTILINE)
        root.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root.parent) as folder:
            run(
                ["apt-get", "download", *{package, *lacking}], cwd=Path(folder), timeout=900
            ).succeeded()
            for archive in Path(folder).glob("*.deb"):
                run(["dpkg-deb", "--extract", archive, Path(folder, "root")]).succeeded()
            Path(folder, "root").rename(root)
    return root


def torch(bench, *, with_peers):
    (published,) = pick(stacks.torch_1_13(), "torch")
    wheel = bench.folder / published.name.replace("manylinux1", "linux")
    shutil.copy(published, wheel)
    excludes = [f"--exclude={pattern}" for pattern in TORCH_EXCLUDES]
    compare(bench, "torch 1.13.0", wheel, [], excludes if with_peers else None, at_least=20)


def libavformat(bench, *, with_peers):
    root, multiarch = unpacked_package("libavformat59"), sysconfig.get_config_var("MULTIARCH")
    path = os.pathsep.join(str(root / lib / multiarch) for lib in ("usr/lib", "lib"))
    module = Module("_ext", needs=["libavformat.so.59", "libc.so.6"])
    wheel = make_wheel(bench.folder, "media", {"media/_ext.so": module})
    prefix = ["env", f"AUDITWHEEL_LD_LIBRARY_PATH={path}"]
    compare(bench, "libavformat", wheel, prefix, [] if with_peers else None, at_least=8)


def compare(bench, title, wheel, prefix, peer_options, *, at_least):
    """auditwheel is left out if `peer_options` is None."""
    commands = {"wheelfix": [*prefix, *bench.repair(wheel, "--bundle")]}
    if peer_options is not None:
        commands["auditwheel"] = [
            *prefix,
            "auditwheel",
            "repair",
            *peer_options,
            "-w",
            bench.output,
            wheel,
        ]
    rows, costs, sizes, results = [], {}, {}, set()
    for tool, command in commands.items():
        costs |= bench.time_writers({tool: command}, runs=None if tool == "wheelfix" else 1)
        cost, output = costs[tool], bench.written()
        sizes[tool] = output.stat().st_size
        with zipfile.ZipFile(output) as archive:
            copies = frozenset(name for name in archive.namelist() if re.search(r"\.libs/.", name))
        tag = output.stem.split("-")[-1].replace(PLATFORM.removeprefix("linux"), "")
        results.add((tag, copies))
        figures = [cost.timing, f"{cost.cpu_seconds:.2f}", f"{cost.peak_mib:.0f}"]
        rows.append([tool, tag, len(copies), *figures, f"{sizes[tool] / 1e6:.1f}"])
    header = ["Tool", "Tag", "Bundled", "Seconds", "Processor seconds", "Peak MiB", "Output MB"]
    print_table(f"Bundling: {title}", header, rows, text_columns=2)

    ours = costs["wheelfix"]
    bench.goal(f"Bundling {title}: peak MiB", ours.peak_mib, at_most=256)
    if peer := costs.get("auditwheel"):
        larger = (sizes["wheelfix"] / sizes["auditwheel"] - 1) * 100
        bench.goal(
            f"Bundling {title}: times faster", peer.seconds / ours.seconds, at_least=at_least
        )
        bench.goal(f"Bundling {title}: percent larger", larger, at_most=1)
        bench.goal(f"Bundling {title}: different tags or names", len(results), at_most=1)
