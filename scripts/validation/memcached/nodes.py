"""Servers and proxies on loopback, and the faults that are done to them."""

import os
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from ..servers import HOST, ServerError, reserved_port

START_LIMIT_S = 60

# Each fault as a scenario writes it.
FAULTS = {
    "crash": {"kind": "crash"},
    "refusal": {"kind": "crash", "returns": "with-data"},
    "pause": {"kind": "pause"},
}


@contextmanager
def listening(command: list[str], port: int) -> Iterator["subprocess.Popen[bytes]"]:
    """Runs a program, from when it accepts connections."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + START_LIMIT_S
            while not accepts(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    said = log.read().decode(errors="replace").strip()[-300:]
                    raise ServerError(f"{command[0]} did not start: {said}")
                time.sleep(0.005)
            yield process
        finally:
            process.kill()
            process.wait()


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def memcached_command(binary: str, port: int) -> list[str]:
    user = ["-u", "root"] if os.geteuid() == 0 else []
    return [binary, *user, "-l", HOST, "-p", str(port), "-U", "0", "-t", "1"]


def pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


@contextmanager
def relayed(port: int, server_port: int) -> Iterator[None]:
    """Passes connections on to a server, and resets them all at the end."""
    listener = socket.create_server((HOST, port))
    sockets: list[socket.socket] = []

    def serve() -> None:
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection((HOST, server_port))
                sockets.extend(ends)
                for end, other in ends, ends[::-1]:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    threading.Thread(target=pump, args=(end, other), daemon=True).start()

    acceptor = threading.Thread(target=serve, daemon=True)
    acceptor.start()
    try:
        yield
    finally:
        listener.shutdown(socket.SHUT_RDWR)
        acceptor.join()
        for each in listener, *sockets:
            with each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


class Node:
    """A server that can be given one kind of fault. It lasts as long as `lifetime`."""

    def __init__(self, binary: str, fault: str | None, lifetime: ExitStack) -> None:
        self.binary = binary
        self.fault = fault
        self.port = self.server_port = lifetime.enter_context(reserved_port())
        if fault == "refusal":  # The relay goes away, and the server keeps its data.
            self.server_port = lifetime.enter_context(reserved_port())
            self.start_server(lifetime)
        self.while_up = lifetime.enter_context(ExitStack())
        self.start()

    def start_server(self, lifetime: ExitStack) -> None:
        command = memcached_command(self.binary, self.server_port)
        self.process = lifetime.enter_context(listening(command, self.server_port))

    def start(self) -> None:
        if self.fault == "refusal":
            self.while_up.enter_context(relayed(self.port, self.server_port))
        else:
            self.start_server(self.while_up)

    def set_failing(self, is_failing: bool) -> None:
        if self.fault == "pause":
            self.process.send_signal(signal.SIGSTOP if is_failing else signal.SIGCONT)
        elif is_failing:
            self.while_up.close()
        else:
            self.start()
