"""This machine as a slim container image would be: without CUDA, FFmpeg, libGL or libgomp.

Commands run in a mount namespace of their own, so that wheelfix and Python see the same host.
"""

import sysconfig
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from fixtures.command import BUILD, Report
from fixtures.loader import Argument, Outcome, Variables, run
from tests.real.installs import QUIET

LIBRARIES = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"))
ABSENT = ["libcu[!r]*", "libcurand*", "libnv*", "libnccl*", "libav*", "libsox*"]
ABSENT += ["libGL.so*", "libgomp.so*"]
# The cache is made at the first entry, from the default folders alone.
ENTER = """
set -e
folder=$1 libraries=$2
shift 2
mount -n --bind "$libraries" "$folder/real"
mount -n --bind "$folder/shown" "$libraries"
[ -e "$folder/cache" ] || /sbin/ldconfig -X -i -f /dev/null -C "$folder/cache"
mount -n --bind "$folder/cache" /etc/ld.so.cache
exec "$@"
"""


@dataclass(frozen=True)
class SlimHost:
    folder: Path

    def provide(self, *names: str) -> None:
        """As installing the system packages of these libraries would."""
        for name in names:
            assert (LIBRARIES / name).exists(), f"this test needs {name} on the machine"
            (self.folder / "shown" / name).symlink_to(self.folder / "real" / name)
        (self.folder / "cache").unlink(missing_ok=True)

    def run(self, *command: Argument, env: Variables | None = None) -> Outcome:
        variables = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "HOME": self.folder}
        enter = ["unshare", "--map-root-user", "--mount", "sh", "-c", ENTER, "sh"]
        words = [*enter, self.folder, LIBRARIES, *command]
        return run(words, variables | QUIET | dict(env or {}), cwd=self.folder)

    def wheelfix(self, *arguments: Argument, env: Variables | None = None) -> Report:
        done = self.run(BUILD / "wheelfix", *arguments, "--json", env=env)
        assert done.code in (0, 1) and done.stdout, done
        return Report(["wheelfix", *map(str, arguments)], done.code, done.stdout, done.stderr)


def make_slim_host(folder: Path) -> SlimHost:
    (folder / "real").mkdir(parents=True)
    (folder / "shown").mkdir()
    host = SlimHost(folder)
    names = [path.name for path in LIBRARIES.iterdir() if path.exists()]
    host.provide(*(name for name in names if not any(fnmatch(name, p) for p in ABSENT)))
    return host
