"""Each client: how it is set up for a trial, and the same settings as a scenario writes them.
Timeouts and ejections are shortened, so that a trial sees several rounds of them."""

import ctypes
import importlib.util
import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ..servers import HOST, reserved_port
from .callers import TIMEOUT_S, Caller, Connection, Libmemcached, MirroredPair, Pymemcache
from .nodes import listening, memcached_command

HERE = Path(__file__).parent
TIMEOUT_MS = round(1000 * TIMEOUT_S)
EJECT_FOR_S = 3
# A real call blocks and a simulated one does not, so callers are many, and mostly idle.
LIBRARY_CALLERS, SHARING_CALLERS = 50, 80


@dataclass(frozen=True)
class Programs:
    memcached: str
    library: Path
    spymemcached: Path


# Each starts what the callers need for as long as the stack lasts, and returns how to make one.
Opener = Callable[[Programs, list[int], ExitStack], Callable[[], Caller]]


def names_of(ports: list[int]) -> list[str]:
    return [f"{HOST}:{port}" for port in ports]


def front(command: Callable[[int], list[str]], lifetime: ExitStack) -> Callable[[], Caller]:
    port = lifetime.enter_context(reserved_port())
    lifetime.enter_context(listening(command(port), port))
    return lambda: Connection(port)


def saved(text: str, lifetime: ExitStack) -> str:
    path = Path(lifetime.enter_context(tempfile.TemporaryDirectory()), "config")
    path.write_text(text)
    return str(path)


def open_twemproxy(_: Programs, ports: list[int], lifetime: ExitStack) -> Callable[[], Caller]:
    def command(port: int) -> list[str]:
        lines = [
            f"listen: {HOST}:{port}",
            f"timeout: {TIMEOUT_MS}",
            "auto_eject_hosts: true",
            f"server_retry_timeout: {1000 * EJECT_FOR_S}",
            "servers:",
            *(f" - {name}:1" for name in names_of(ports)),
        ]
        config = saved("\n  ".join(["pool:", *lines]) + "\n", lifetime)
        stats_port = lifetime.enter_context(reserved_port())
        return ["nutcracker", "-c", config, "-a", HOST, "-s", str(stats_port)]

    return front(command, lifetime)


def open_proxy(programs: Programs, ports: list[int], lifetime: ExitStack) -> Callable[[], Caller]:
    backends = ", ".join(f'mcp.backend("{port}", {json.dumps(HOST)}, {port})' for port in ports)
    config = f"""
        function mcp_config_pools()
            mcp.backend_read_timeout({TIMEOUT_S})
            mcp.backend_connect_timeout({TIMEOUT_S})
            return mcp.pool({{{backends}}})
        end
        function mcp_config_routes(pool)
            local route = mcp.funcgen_new()
            local handle = route:new_handle(pool)
            route:ready({{f = function(context)
                return function(request) return context:enqueue_and_wait(request, handle) end
            end}})
            mcp.attach(mcp.CMD_ANY_STORAGE, route)
        end"""
    options = ["-o", f"proxy_config={saved(config, lifetime)}"]
    return front(lambda port: memcached_command(programs.memcached, port) + options, lifetime)


def open_dalli(_: Programs, ports: list[int], lifetime: ExitStack) -> Callable[[], Caller]:
    settings = [str(TIMEOUT_S), str(EJECT_FOR_S), *names_of(ports)]
    return front(lambda port: ["ruby", str(HERE / "dalli_front.rb"), str(port), *settings], lifetime)


def open_spy(programs: Programs, ports: list[int], lifetime: ExitStack) -> Callable[[], Caller]:
    java = ["java", "-XX:TieredStopAtLevel=1", "-cp", str(programs.spymemcached)]
    source, settings = str(HERE / "SpymemcachedFront.java"), [str(TIMEOUT_MS), *names_of(ports)]
    return front(lambda port: [*java, source, str(port), *settings], lifetime)


def prints(command: list[str], word: str) -> bool:
    if not shutil.which(command[0]):
        return False
    return word in subprocess.run(command, capture_output=True, text=True, check=False).stdout


def loads(library: str) -> bool:
    try:
        return bool(ctypes.CDLL(library))
    except OSError:
        return False


@dataclass(frozen=True)
class Client:
    open: Opener
    is_present: Callable[[Programs], bool]
    remedy: str
    memcached: dict[str, object]  # That section of the scenario.
    is_shared: bool = False  # By all callers, so that there is one view of the nodes.

    def callers(self) -> int:
        return SHARING_CALLERS if self.is_shared else LIBRARY_CALLERS


def pool(preset: str, more: dict[str, object] | None = None) -> dict[str, object]:
    client: dict[str, object] = {"preset": preset, "timeout": f"{TIMEOUT_MS}ms"}
    return {"mirrors": 1, "nodes": 3, "client": client | (more or {})}


EJECTS: dict[str, object] = {"eject-for": f"{EJECT_FOR_S}s"}
EJECTING_BEHAVIORS = {
    "KETAMA_WEIGHTED": 1,
    "REMOVE_FAILED_SERVERS": 1,
    "SERVER_FAILURE_LIMIT": 2,
    "DEAD_TIMEOUT": EJECT_FOR_S,
}

CLIENTS = {
    "twemproxy": Client(
        open_twemproxy,
        lambda _: bool(shutil.which("nutcracker")),
        "install nutcracker",
        pool("twemproxy", EJECTS) | {"on-failure": "rehash"},
        is_shared=True,
    ),
    "pymemcache": Client(
        lambda _, ports, __: lambda: Pymemcache(ports, EJECT_FOR_S),
        lambda _: bool(importlib.util.find_spec("pymemcache")),
        "run this with a Python that has pymemcache",
        pool("pymemcache", EJECTS),
    ),
    "libmemcached": Client(
        lambda _, ports, __: lambda: Libmemcached(ports, {}),
        lambda _: loads(Libmemcached.LIBRARY),
        "install libmemcached",
        pool("libmemcached"),
    ),
    "libmemcached-ejecting": Client(
        lambda _, ports, __: lambda: Libmemcached(ports, EJECTING_BEHAVIORS),
        lambda _: loads(Libmemcached.LIBRARY),
        "install libmemcached",
        pool("libmemcached", EJECTS | {"failure-limit": 2})
        | {"on-failure": "rehash", "placement": "ketama"},
    ),
    "spymemcached": Client(
        open_spy,
        lambda programs: bool(shutil.which("javac")) and programs.spymemcached.is_file(),
        "install a JDK and libspymemcached-java, or give --spymemcached",
        pool("spymemcached"),
        is_shared=True,
    ),
    "dalli": Client(
        open_dalli,
        lambda _: prints(["ruby", "-rdalli", "-e", "print :found"], "found"),
        "install ruby and ruby-dalli",
        pool("dalli", EJECTS),
    ),
    "memcached-proxy": Client(
        open_proxy,
        lambda programs: prints([programs.memcached, "-h"], "proxy_config"),
        "give --server a memcached that was built with --enable-proxy",
        pool("memcached-proxy"),
        is_shared=True,
    ),
    "mirrored": Client(
        lambda programs, ports, _: lambda: MirroredPair(str(programs.library), ports),
        lambda programs: programs.library.is_file(),
        "build libcachequake.so, or give --library",
        pool("ideal") | {"mirrors": 2, "nodes": 1},
        is_shared=True,
    ),
}
