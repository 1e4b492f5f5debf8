"""Servers on the loopback address that say just enough for one client to log in."""

import hashlib
import socket
import ssl
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fixtures.loader import run

Talk = Callable[[socket.socket], None]
PASSWORD = "secret"


@contextmanager
def serving(talk: Talk) -> Iterator[int]:
    """Gives the port."""

    def serve() -> None:
        with suppress(OSError):
            while True:
                connection = listener.accept()[0]
                with connection, suppress(OSError, IndexError):
                    talk(connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


def https(folder: Path) -> Talk:
    """Its certificate is `folder / "authority.pem"`."""
    certificate, key = folder / "authority.pem", folder / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    run(["openssl", *request.split(), "-keyout", key, "-out", certificate]).succeeded()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def talk(connection: socket.socket) -> None:
        with context.wrap_socket(connection, server_side=True) as secure:
            secure.recv(4096)
            secure.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello")

    return talk


def ldap(connection: socket.socket) -> None:
    """Accepts a bind with the SASL mechanism PLAIN."""
    request = connection.recv(4096)
    is_right = b"PLAIN" in request and request.endswith(PASSWORD.encode())
    result = 0 if is_right else 49
    connection.sendall(bytes([0x30, 12, 2, 1, request[4], 0x61, 7, 10, 1, result, 4, 0, 4, 0]))
    connection.recv(4096)


def mysql(connection: socket.socket) -> None:
    """Accepts a login with caching_sha2_password, the default since MySQL 8."""

    def send(number: int, payload: bytes) -> None:
        connection.sendall(struct.pack("<I", len(payload) | number << 24) + payload)

    def sha256(data: bytes) -> bytes:
        return hashlib.sha256(data).digest()

    nonce, plug_in = b"0123456789abcdefghij", b"caching_sha2_password\0"
    abilities = struct.pack("<HBHHB10x", 0xA201, 45, 2, 0x0008, 21)
    send(0, b"\x0a8.0.0\0\1\0\0\0" + nonce[:8] + b"\0" + abilities + nonce[8:] + b"\0" + plug_in)
    once = sha256(PASSWORD.encode())
    proof = bytes(a ^ b for a, b in zip(once, sha256(sha256(once) + nonce), strict=True))
    connection.recv(4096)
    send(2, b"\xfe" + plug_in + nonce + b"\0")
    if proof in connection.recv(4096):
        send(4, b"\1\3")
        send(5, b"\0\0\0\2\0\0\0")
        connection.recv(4096)
