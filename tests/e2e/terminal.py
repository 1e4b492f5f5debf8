"""Running wheelfix on a pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import struct
import subprocess
import termios


def on_terminal(
    wheelfix, *arguments, streams=("stdout", "stderr"), columns=80, **variables
) -> tuple[str, str]:
    """What a terminal that is given `streams` receives, and what the other stream does."""
    screen, seat = pty.openpty()
    fcntl.ioctl(seat, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    ends = {name: seat if name in streams else subprocess.PIPE for name in ("stdout", "stderr")}
    env = {"TERM": "xterm", **variables}
    with subprocess.Popen(
        [wheelfix.program, *arguments], cwd=wheelfix.cwd, env=env, **ends
    ) as process:
        os.close(seat)
        seen = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO
            while chunk := os.read(screen, 4096):
                seen += chunk
        piped = b"".join(filter(None, process.communicate()))
    os.close(screen)
    assert process.returncode in (0, 1, 2), seen
    return seen.decode().replace("\r\n", "\n"), piped.decode()
