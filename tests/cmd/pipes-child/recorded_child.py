"""A Pipes program that answers the host's challenge, and then sends bytes that it was given.

UPLINK names the file of those bytes. It waits for the host's last bytes, DOWNLINK_END in hex, and saves all that
came after the handshake in the file DOWNLINK. MANNER may be:

trickle       send a byte at a time
wrong digest  answer the challenge wrongly
refuse        hang up on the challenge
die           be killed before it answers
strangers     let others call the port before and during the handshake
crowd         let them call only before it
"""

import base64
import hmac
import os
import signal
import socket
from pathlib import Path

PORT = int(os.environ["mapreduce.pipes.command.port"])  # noqa: SIM112
SECRET = Path(os.environ["hadoop.pipes.shared.secret.location"]).read_bytes()  # noqa: SIM112
MANNER = os.environ.get("MANNER")


def digest(secret: bytes, text: bytes) -> bytes:
    return base64.b64encode(hmac.digest(secret, text, "sha1"))


def call() -> socket.socket:
    return socket.create_connection(("127.0.0.1", PORT))


def answer(connection: socket.socket, secret: bytes) -> bytes:
    code, size = connection.recv(2, socket.MSG_WAITALL)
    hosts_digest = connection.recv(size, socket.MSG_WAITALL)
    challenge = connection.recv(connection.recv(1)[0], socket.MSG_WAITALL)
    assert (code, hosts_digest) == (10, digest(SECRET, challenge))
    return bytes([57, 28]) + digest(secret, hosts_digest)


def strangers() -> list[socket.socket]:
    """Some say nothing, one hangs up, one talks nonsense and one forges records."""
    call().close()
    silent = [call() for _ in range(40)]
    talkers = [call(), call()]
    for talker, words in zip(talkers, [b"GET / HTTP/1.1\r\n", b"\x39\x1c" + b"A" * 28 + b"2\1x\1y6"], strict=True):
        talker.send(words)
    return silent + talkers


def main() -> None:
    others = strangers() if MANNER in ("strangers", "crowd") else []
    host = call()
    host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    response = answer(host, b"another" if MANNER == "wrong digest" else SECRET)
    if MANNER == "refuse":
        return
    if MANNER == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if MANNER == "strangers":
        others += strangers()
        others[-3].recv(1)  # The host has now challenged forty callers after us.
    host.sendall(response)

    downlink = b""
    while not downlink.endswith(bytes.fromhex(os.environ["DOWNLINK_END"])) and (more := host.recv(65536)):
        downlink += more
    Path(os.environ["DOWNLINK"]).write_bytes(downlink)
    call().close()  # Apache's ping.
    uplink = Path(os.environ["UPLINK"]).read_bytes()
    for piece in [bytes([byte]) for byte in uplink] if MANNER == "trickle" else [uplink]:
        host.sendall(piece)


if __name__ == "__main__":
    main()
