"""The other ways to rewrite a wheel, as commands that leave one wheel in a folder."""

import shlex
from pathlib import Path

from tests.real.lab import extract


def auditwheel(wheel: Path, output: Path) -> list:
    """Told to bundle nothing, which is the least that it can do. It does not cure the fault."""
    options = ["--plat=manylinux_2_28_x86_64", "--only-plat", "--exclude=*"]
    return ["auditwheel", "repair", *options, "-w", output, wheel]


def unzip_patchelf_pack(wheel: Path, output: Path, changes: list, repaired: Path) -> list:
    """Makes the `changes` of wheelfix's plan by hand.

    No common tool writes a forwarding library, so those are taken ready-made from `repaired`.
    """
    tree = output.with_name("unpacked")
    steps = [["unzip", "-q", wheel, "-d", tree]]
    for index, change in enumerate(changes):
        file = tree / change["file"]
        if change["kind"] == "search-path":
            tag = ["--force-rpath"] if change["tag"] == "rpath" else []
            steps.append(["patchelf", *tag, "--set-rpath", change["new"], file])
        elif change["kind"] == "purelib":
            steps.append(["sed", "-i", "s/^Root-Is-Purelib: true/Root-Is-Purelib: false/", file])
        elif change["kind"] == "alias":
            forwarder = extract(repaired, change["file"], output.with_name(f"alias{index}"))
            steps.append(["install", "-D", forwarder, file])
        elif change["kind"] != "record":
            raise ValueError(f"no way to make this change by hand: {change}")
    steps += [["mkdir", "-p", output], ["wheel", "pack", "-d", output, tree], ["rm", "-r", tree]]
    return ["sh", "-ec", "\n".join(shlex.join(map(str, step)) for step in steps)]
