"""A trial that an application goes through, using the real redis-py."""

import json
import statistics
import subprocess
import tempfile
import threading
from pathlib import Path

from .servers import HOST, ServerError
from .trials import Row, Setup, Trial

PROBE = Path(__file__).with_name("probe.py")
RATE_PER_S = 20  # The library spends milliseconds on each refresh, and refreshes on each error.
FAULT_AT_S = 1


class ClientTrial(Trial):
    def __init__(
        self, python: str, binary: str, setup: Setup, idle_s: float, stop: threading.Event
    ) -> None:
        super().__init__(binary, setup, idle_s, stop)
        self.python = python
        self.window_s = 20 + 2 * self.timeout_s  # Room for the failover and some client timeouts.

    def fail_primary(self) -> Row:
        arguments = (HOST, self.servers[0].port, RATE_PER_S, self.window_s)
        with tempfile.NamedTemporaryFile(prefix="cachequake-") as file:
            output = Path(file.name)
            probe = subprocess.Popen(
                [self.python, PROBE, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )

            def has_ended() -> bool:
                if probe.poll():
                    raise ServerError(f"redis-py failed: {output.read_text().strip()[-300:]}")
                return probe.returncode == 0

            try:
                self.wait_until("redis-py", lambda: has_ended() or bool(output.read_text()))
                self.sleep(FAULT_AT_S)
                row = super().fail_primary()
                self.wait_until("redis-py's last request", has_ended)
            finally:
                probe.kill()
                probe.wait()
            return row | self.summarise(output.read_text().splitlines())

    def summarise(self, lines: list[str]) -> Row:
        starts, durations_s, troubles, failures = zip(*json.loads(lines[-1]))
        troubled = [start for start, trouble in zip(starts, troubles) if trouble]
        return {
            "client": f"redis-py-{lines[0]}",
            "rate_per_s": str(RATE_PER_S),
            "window_s": f"{self.window_s:g}",
            "client_outage_ms": f"{1000 * (max(troubled) - self.fault_time):.0f}"
            if troubled
            else "",
            "error_rate": f"{statistics.fmean(failures):.5f}",
            "latency_ms": f"{1000 * statistics.fmean(durations_s):.1f}",
        }
