"""What a bus message costs a real server, from its CPU time at two rates of pings."""

import re
import threading
from collections.abc import Iterator

from .costs import main_thread_ms
from .trials import Row, Setup, Trial

SIZES = (6, 18, 40)
TIMEOUTS_MS = (60000, 1000)
WINDOW_S = 12


class BusCostTrial(Trial):
    def totals(self) -> tuple[float, int]:
        infos = "".join(server.call("CLUSTER INFO") for server in self.servers)
        received = sum(map(int, re.findall(r"cluster_stats_messages_received:(\d+)", infos)))
        return sum(map(main_thread_ms, self.servers)), received

    def fail_primary(self) -> Row:
        cpus_ms, messages = [], []
        for timeout_ms in TIMEOUTS_MS:
            for server in self.servers:
                server.call("CONFIG SET loglevel notice")
                server.call(f"CONFIG SET cluster-node-timeout {timeout_ms}")
            self.sleep(2)
            before = self.totals()
            self.sleep(WINDOW_S)
            after = self.totals()
            cpus_ms.append(after[0] - before[0])
            messages.append(after[1] - before[1])
        added = messages[1] - messages[0]
        return {"added": str(added), "us": f"{1000 * (cpus_ms[1] - cpus_ms[0]) / added:.0f}"}


def bus_cost_table(binary: str) -> Iterator[str]:
    yield "| Nodes | Further messages | CPU time to send one and receive it (us) |"
    yield "|---|---|---|"
    for nodes in SIZES:
        row = BusCostTrial(binary, Setup(nodes // 2, 1, 2000, ""), 0, threading.Event()).run()
        yield f"| {nodes} | {row['added']} | {row['us']} |"
