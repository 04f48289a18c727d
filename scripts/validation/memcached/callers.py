"""What one thread of the application calls: a client library, a proxy, or a mirrored pair."""

import ctypes
import importlib
import socket
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

from ..servers import HOST

TIMEOUT_S = 0.2
PROXY_TIMEOUT_S = 30


class Caller(ABC):
    """A call that fails raises OSError."""

    @abstractmethod
    def get(self, key: bytes) -> bytes | None: ...

    @abstractmethod
    def write(self, key: bytes, value: bytes | None) -> None:
        """None deletes."""

    @abstractmethod
    def close(self) -> None: ...


def write_command(key: bytes, value: bytes | None) -> bytes:
    if value is None:
        return b"delete %b\r\n" % key
    return b"set %b 0 0 %d\r\n%b\r\n" % (key, len(value), value)


class Connection(Caller):
    """The text protocol, to one server or proxy. It connects anew once its socket has failed."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.socket: socket.socket | None = None

    def send(self, command: bytes) -> None:
        try:
            self.socket = self.socket or socket.create_connection((HOST, self.port), TIMEOUT_S)
            self.socket.sendall(command)
        except OSError:
            self.close()
            raise

    def receive(self, deadline: float) -> bytes | None:
        """The value, if the reply has one."""
        reply = b""
        try:
            while not reply.endswith(b"END\r\n" if reply.startswith(b"VALUE") else b"\r\n"):
                if not self.socket:
                    raise ConnectionError("nothing was sent")
                self.socket.settimeout(max(0, deadline - time.monotonic()))
                if not (data := self.socket.recv(4096)):
                    raise ConnectionError("closed")
                reply += data
        except OSError:
            self.close()
            raise
        if reply.startswith((b"SERVER_ERROR", b"FAILED")):
            raise OSError(reply)
        return reply.split(b"\r\n")[1] if reply.startswith(b"VALUE") else None

    def get(self, key: bytes) -> bytes | None:
        self.send(b"get %b\r\n" % key)
        return self.receive(time.monotonic() + PROXY_TIMEOUT_S)

    def write(self, key: bytes, value: bytes | None) -> None:
        self.send(write_command(key, value))
        self.receive(time.monotonic() + PROXY_TIMEOUT_S)

    def close(self) -> None:
        if self.socket:
            self.socket.close()
        self.socket = None


class MirrorReply(ctypes.Structure):
    _fields_ = [("status", c_int), ("timestamp", c_int64), ("bytes", c_char_p), ("length", c_size_t)]


class Verdict(ctypes.Structure):
    _fields_ = [("kind", c_int), ("mirror", c_uint32)]


class MirroredPair(Caller):
    """The mirroring rule, decided by `arbitrate` in cachequake's own C library."""

    MISSING, FOUND = 1, 2
    ERROR, MISS, CONFLICT, HIT = range(4)

    def __init__(self, library: str, ports: list[int]) -> None:
        self.arbitrate = ctypes.CDLL(library).arbitrate
        self.arbitrate.restype = Verdict
        self.mirrors = [Connection(port) for port in ports]

    def ask_all(self, command: bytes) -> dict[int, bytes | None]:
        """The replies of the mirrors that give one."""
        deadline = time.monotonic() + TIMEOUT_S
        replies = {}
        for mirror in self.mirrors:
            with suppress(OSError):
                mirror.send(command)
        for number, mirror in enumerate(self.mirrors):
            with suppress(OSError):
                replies[number] = mirror.receive(deadline)
        return replies

    def get(self, key: bytes) -> bytes | None:
        replies = (MirrorReply * len(self.mirrors))()
        for number, stored in self.ask_all(b"get %b\r\n" % key).items():
            stamp, value = (stored or b"0:").split(b":")
            status = self.FOUND if stored else self.MISSING
            replies[number] = MirrorReply(status, int(stamp), value, len(value))
        verdict = self.arbitrate(replies, c_size_t(len(replies)))
        if verdict.kind == self.ERROR:
            raise OSError("no mirror answered")
        if verdict.kind == self.CONFLICT:
            self.ask_all(write_command(key, None))
        return bytes(replies[verdict.mirror].bytes) if verdict.kind == self.HIT else None

    def write(self, key: bytes, value: bytes | None) -> None:
        stamped = None if value is None else b"%d:%b" % (time.time_ns(), value)
        if not self.ask_all(write_command(key, stamped)):
            raise OSError("no mirror answered")

    def close(self) -> None:
        for mirror in self.mirrors:
            mirror.close()


class Pymemcache(Caller):
    """HashClient answers None or False, without an exception, for a node that it is avoiding."""

    def __init__(self, ports: list[int], eject_for_s: int) -> None:
        library = importlib.import_module("pymemcache")
        self.error = library.MemcacheError
        self.client = library.HashClient(
            [(HOST, port) for port in ports],
            timeout=TIMEOUT_S,
            connect_timeout=TIMEOUT_S,
            dead_timeout=eject_for_s,
            no_delay=True,
        )

    def get(self, key: bytes) -> bytes | None:
        try:
            reply = self.client.gets(key.decode())  # Unlike `get`, it tells that from a miss.
        except self.error as error:
            raise OSError(error) from error
        if reply is None:
            raise OSError("avoided")
        return None if reply[0] is None else bytes(reply[0])

    def write(self, key: bytes, value: bytes | None) -> None:
        name = key.decode()
        try:
            done = self.client.delete(name) if value is None else self.client.set(name, value)
        except self.error as error:
            raise OSError(error) from error
        if not done:
            raise OSError("avoided")

    def close(self) -> None:
        self.client.close()


class Libmemcached(Caller):
    LIBRARY = "libmemcached.so.11"
    SUCCESS, NOT_FOUND = 0, 16
    BEHAVIORS = {
        "POLL_TIMEOUT": 8,
        "CONNECT_TIMEOUT": 14,
        "KETAMA_WEIGHTED": 16,
        "SERVER_FAILURE_LIMIT": 21,
        "REMOVE_FAILED_SERVERS": 35,
        "DEAD_TIMEOUT": 36,
    }

    def __init__(self, ports: list[int], behaviors: dict[str, int]) -> None:
        self.library = library = ctypes.CDLL(self.LIBRARY)
        library.memcached_create.restype = c_void_p
        library.memcached_get.restype = POINTER(ctypes.c_char)
        self.client = c_void_p(library.memcached_create(None))
        timeouts = dict.fromkeys(("POLL_TIMEOUT", "CONNECT_TIMEOUT"), round(1000 * TIMEOUT_S))
        for name, value in (timeouts | behaviors).items():
            library.memcached_behavior_set(self.client, self.BEHAVIORS[name], c_uint64(value))
        for port in ports:
            library.memcached_server_add(self.client, HOST.encode(), port)

    def check(self, status: int) -> None:
        if status not in (self.SUCCESS, self.NOT_FOUND):
            raise OSError(f"libmemcached's status {status}")

    def get(self, key: bytes) -> bytes | None:
        length, flags, status = c_size_t(), c_uint32(), c_int()
        found = self.library.memcached_get(
            self.client, key, c_size_t(len(key)), byref(length), byref(flags), byref(status)
        )
        self.check(status.value)
        value = bytes(found[: length.value]) if found else None
        self.library.free(found)
        return value

    def write(self, key: bytes, value: bytes | None) -> None:
        named, no_expiry = (self.client, key, c_size_t(len(key))), c_int64(0)
        if value is None:
            self.check(self.library.memcached_delete(*named, no_expiry))
        else:
            self.check(self.library.memcached_set(*named, value, c_size_t(len(value)), no_expiry, 0))

    def close(self) -> None:
        self.library.memcached_free(self.client)
