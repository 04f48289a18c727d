"""What the cluster protocol costs a real server in CPU time: a message, a tick and a save."""

import re
import threading
from collections.abc import Iterator

from .costs import main_thread_ms
from .trials import Row, Setup, Trial

SIZES = (6, 18, 40)
TIMEOUTS_MS = (60000, 1000)
WINDOW_S = 12
TICKS_PER_S = 10
CALLS = 500


class BusCostTrial(Trial):
    def totals(self) -> tuple[float, int]:
        infos = "".join(server.call("CLUSTER INFO") for server in self.servers)
        received = sum(map(int, re.findall(r"cluster_stats_messages_received:(\d+)", infos)))
        return sum(map(main_thread_ms, self.servers)), received

    def command_us(self, command: str) -> float:
        server = self.servers[0]
        before_ms = main_thread_ms(server)
        for _ in range(CALLS):
            server.call(command)
        return 1000 * (main_thread_ms(server) - before_ms) / CALLS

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
        message_us = 1000 * (cpus_ms[1] - cpus_ms[0]) / (messages[1] - messages[0])
        tick_us = (1000 * cpus_ms[0] - message_us * messages[0]) / (len(self.servers) * WINDOW_S * TICKS_PER_S)
        save_us = self.command_us("CLUSTER SAVECONFIG") - self.command_us("PING")
        return {"message": f"{message_us:.0f}", "tick": f"{tick_us:.0f}", "save": f"{save_us:.0f}"}


def bus_cost_table(binary: str) -> Iterator[str]:
    yield "| Nodes | To send a message and receive it (us) | A tick (us) | To save nodes.conf (us) |"
    yield "|---|---|---|---|"
    for nodes in SIZES:
        row = BusCostTrial(binary, Setup(nodes // 2, 1, 2000, ""), 0, threading.Event()).run()
        yield f"| {nodes} | {row['message']} | {row['tick']} | {row['save']} |"
