"""Types a command line into a real interactive shell, and sees what completion makes of it."""

import os
import pty
import select
import shutil
import subprocess
from pathlib import Path

from fixtures.command import ROOT

COMPLETIONS = ROOT / "packaging/completions"
TAB = "\t"
EVERY_MATCH = "\x18a"  # Ctrl-X, A
PATIENCE = 60

_COMMON = """
PS1='ready> '
wheelfix() { printf '%s\\n' "$@" >"$HOME/words"; printf 'has %s\\n' run; }
"""
_BASH = f"""
bind '"\\C-xa": insert-completions'
source '{COMPLETIONS}/wheelfix.bash'
"""
_ZSH = """
bindkey -e
fpath=("$HOME" $fpath)
autoload -U compinit && compinit -u -D
zstyle ':completion:*' verbose no
every_match() { _main_complete; compstate[insert]=all }
zle -C every-match complete-word every_match
bindkey '^Xa' every-match
"""


class Terminal:
    def __init__(self, shell: str, home: Path, cwd: Path):
        (home / ".bashrc").write_text(_COMMON + _BASH)
        (home / ".zshrc").write_text(_COMMON + _ZSH)
        shutil.copy(COMPLETIONS / "wheelfix.zsh", home / "_wheelfix")
        self.home = home
        self.screen, seat = pty.openpty()
        self.process = subprocess.Popen(
            [shell, "-i"] if shell == "bash" else [shell, "--no-globalrcs", "-i"],
            env={"HOME": str(home), "PATH": f"{cwd}/tools:/usr/bin:/bin", "TERM": "vt100"},
            cwd=cwd,
            stdin=seat,
            stdout=seat,
            stderr=seat,
            start_new_session=True,
        )
        os.close(seat)
        self._wait_for(b"ready> ")

    def words(self, keys: str) -> list[str]:
        """The arguments that wheelfix gets when `wheelfix `, `keys` and Enter are typed."""
        os.write(self.screen, f"wheelfix {keys}\n".encode())
        self._wait_for(b"has run", b"ready> ")
        return (self.home / "words").read_text().splitlines()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.screen)

    def _wait_for(self, *texts: bytes) -> None:
        seen = b""
        for text in texts:
            while text not in seen:
                assert select.select([self.screen], [], [], PATIENCE)[0], seen
                seen += os.read(self.screen, 4096)
            seen = seen.partition(text)[2]
