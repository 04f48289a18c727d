"""Real servers on loopback, each alive only inside a `with` block."""

import os
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path

HOST = "127.0.0.1"
REPLY_TIMEOUT_S = 10

Settings = dict[str, object]


class ServerError(Exception):
    """A server did not do what a trial needs."""


class Server:
    def __init__(self, command: list[str], port: int, bus_port: int, folder: Path) -> None:
        self.command = command
        self.host = HOST
        self.port = port
        self.bus_port = bus_port
        self.log = folder / f"{port}.log"
        self.snapshot = folder / f"{port}.rdb"
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | {"TZ": "UTC", "LC_ALL": "C"},
                start_new_session=True,  # Ctrl-C is ours to handle.
            )

    def move_to(self, host: str) -> None:
        """Its next start listens at, and connects from, another loopback address."""
        self.host = host
        self.command += ["--bind", host, "--bind-source-addr", host, "--protected-mode", "no"]

    def kill(self) -> None:
        """Ends it and its children, by the one signal that also ends a frozen process."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def call(self, command: str, timeout_s: float = REPLY_TIMEOUT_S) -> str:
        """Sends an inline command whose reply is a status, a number or one string."""
        with socket.create_connection((self.host, self.port), timeout_s) as connection:
            connection.sendall(command.encode() + b"\r\n")
            with connection.makefile("rb") as reply:
                line = reply.readline().decode().strip()
                if not line or line.startswith("-"):
                    raise ServerError(f"{command}: {line[1:] or 'no reply'}")
                return reply.read(int(line[1:])).decode() if line.startswith("$") else line[1:]

    def info(self) -> dict[str, str]:
        return dict(line.split(":", 1) for line in self.call("INFO").splitlines() if ":" in line)

    def has_loaded(self) -> bool:
        return self.is_listening() and self.info()["loading"] == "0"

    def is_listening(self) -> bool:
        if self.process.poll() is not None:
            raise ServerError(
                f"the server exited; is it Redis 7 or later? {self.log.read_text().strip()[-300:]}"
            )
        with socket.socket() as probe:
            return probe.connect_ex((self.host, self.port)) == 0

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
def running_server(binary: str, folder: Path, chosen: Settings) -> Iterator[Server]:
    with reserved_port() as port, reserved_port() as bus_port:
        settings: Settings = {
            "bind": HOST,
            "port": port,
            "cluster-port": bus_port,
            "cluster-enabled": "yes",
            "cluster-config-file": f"{port}.conf",
            "repl-diskless-sync-delay": 0,
            "dbfilename": f"{port}.rdb",
            "appenddirname": f"{port}.aof",
            "dir": folder,
            "save": "",
        }
        settings |= chosen
        options = [word for name, value in settings.items() for word in (f"--{name}", str(value))]
        server = Server([binary, *options], port, bus_port, folder)
        try:
            yield server
        finally:
            server.kill()
