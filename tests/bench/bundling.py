"""--bundle beside auditwheel, on a huge wheel that needs no copy and a tiny one that needs many."""

import re
import shutil
import zipfile
from pathlib import Path

from fixtures.binaries import Module
from fixtures.wheels import PLATFORM, make_wheel
from tests.bench.measure import print_table
from tests.real import stacks
from tests.real.downloads import pick

# What auditwheel's users have to list by hand for torch 1.13.0.
TORCH_EXCLUDES = ["libcuda.so*", "libcudart*", "libcublas*", "libcudnn*", "libnvrtc*"]


def torch(bench, *, with_peers):
    (published,) = pick(stacks.torch_1_13(), "torch")
    wheel = bench.folder / published.name.replace("manylinux1", "linux")
    shutil.copy(published, wheel)
    excludes = [f"--exclude={pattern}" for pattern in TORCH_EXCLUDES]
    compare(bench, "torch 1.13.0", wheel, excludes if with_peers else None, at_least=20)


def media_wheel(bench, minor: int) -> Path:
    module = Module("_ext", needs=["libavformat.so.59", "libc.so.6"], value=minor)
    tag = f"cp3{minor}-cp3{minor}-{PLATFORM}"
    return make_wheel(bench.folder, "media", {"media/_ext.so": module}, tag=tag)


def libavformat(bench, *, with_peers):
    wheels = [media_wheel(bench, minor) for minor in range(9, 15)]
    compare(bench, "libavformat", wheels[0], [] if with_peers else None, at_least=12)

    one = bench.repair(wheels[0], "--bundle")
    costs = bench.time_writers({"1": one, "6": [*one, *wheels[1:]]})
    rows = [[count, cost.timing, f"{cost.peak_mib:.0f}"] for count, cost in costs.items()]
    print_table(
        "Bundling: libavformat, for several Pythons", ["Wheels", "Seconds", "Peak MiB"], rows
    )
    bench.goal("Six wheels, as times one", costs["6"].seconds / costs["1"].seconds, at_most=2)


def compare(bench, title, wheel, peer_options, *, at_least):
    """auditwheel is left out if `peer_options` is None."""
    commands = {"wheelfix": bench.repair(wheel, "--bundle")}
    if peer_options is not None:
        commands["auditwheel"] = [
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
