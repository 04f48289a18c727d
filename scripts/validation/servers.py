"""Real servers on loopback, each alive only inside a `with` block."""

import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

HOST = "127.0.0.1"
REPLY_TIMEOUT_S = 10


class ServerError(Exception):
    """A server did not do what a trial needs."""


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[bytes]"
    port: int
    bus_port: int
    log: Path

    def call(self, command: str) -> str:
        """Sends an inline command whose reply is a status, a number or one string."""
        with socket.create_connection((HOST, self.port), REPLY_TIMEOUT_S) as connection:
            connection.sendall(command.encode() + b"\r\n")
            with connection.makefile("rb") as reply:
                line = reply.readline().decode().strip()
                if not line or line.startswith("-"):
                    raise ServerError(f"{command}: {line[1:] or 'no reply'}")
                return reply.read(int(line[1:])).decode() if line.startswith("$") else line[1:]

    def is_listening(self) -> bool:
        if self.process.poll() is not None:
            raise ServerError(
                f"the server exited; is it Redis 7 or later? {self.log.read_text().strip()[-300:]}"
            )
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    def logged_at(self, phrase: str) -> list[float]:
        """The Unix time of every log line that holds the phrase."""
        lines = [line.split() for line in self.log.read_text().splitlines() if phrase in line]
        stamps = [datetime.strptime(" ".join(line[1:5]), "%d %b %Y %H:%M:%S.%f") for line in lines]
        return [stamp.replace(tzinfo=timezone.utc).timestamp() for stamp in stamps]


@contextmanager
def reserved_port() -> Iterator[int]:
    """A free port, held so that no stranger gets it while peers still dial a killed server."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        yield holder.getsockname()[1]


@contextmanager
def running_server(binary: str, folder: Path, node_timeout_ms: int) -> Iterator[Server]:
    with reserved_port() as port, reserved_port() as bus_port:
        log = folder / f"{port}.log"
        settings = {
            "bind": HOST,
            "port": port,
            "cluster-port": bus_port,
            "cluster-enabled": "yes",
            "cluster-config-file": f"{port}.conf",
            "cluster-node-timeout": node_timeout_ms,
            "repl-diskless-sync-delay": 0,
            "dbfilename": f"{port}.rdb",
            "dir": folder,
            "save": "",
        }
        options = [word for name, value in settings.items() for word in (f"--{name}", str(value))]
        with log.open("wb") as output:
            process = subprocess.Popen(
                [binary, *options],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | {"TZ": "UTC", "LC_ALL": "C"},
                start_new_session=True,  # Ctrl-C is ours to handle.
            )
        try:
            yield Server(process, port, bus_port, log)
        finally:
            process.kill()  # The one signal that also ends a frozen process.
            process.wait()
