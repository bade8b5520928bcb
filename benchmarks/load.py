"""Distinct run pages from a real server on loopback, and the memory of its workers."""

import http.client
import itertools
import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.processes import COMMAND

CONNECTIONS = 8


def _worker_megabytes(server: int) -> float:
    workers = Path(f"/proc/{server}/task/{server}/children").read_text().split()
    pages = [int(Path(f"/proc/{worker}/statm").read_text().split()[1]) for worker in workers]
    return max(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20


def report(addresses: list[str], seconds: int) -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen([*COMMAND, "serve", "--port", str(port)], stdout=subprocess.DEVNULL)
    queue = itertools.cycle(addresses)

    def fetch_until(deadline: float) -> tuple[int, int]:
        connection, served, failed = http.client.HTTPConnection("127.0.0.1", port, timeout=30), 0, 0
        while time.monotonic() < deadline:
            try:
                connection.request("GET", next(queue), headers={"Accept-Encoding": "gzip"})
                response = connection.getresponse()
                is_good = bool(response.read()) and response.status == 200
            except (OSError, http.client.HTTPException):
                connection.close()
                is_good = False
                time.sleep(0.1)
            served, failed = served + is_good, failed + (not is_good)
        return served, failed

    try:
        if not any(fetch_until(time.monotonic() + 1)[0] for _ in range(60)):
            raise SystemExit("the server did not start")
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            results = pool.map(fetch_until, [time.monotonic() + seconds] * CONNECTIONS)
            time.sleep(seconds / 4)
            early = _worker_megabytes(server.pid)
            served, failed = map(sum, zip(*results, strict=True))
        memory = f"{early:.0f} MB after a quarter of it and {_worker_megabytes(server.pid):.0f} MB at its end"
    finally:
        server.terminate()
        server.wait()
    rate = f"{served / seconds:.0f} run pages a second for {seconds} s, with {failed} errors"
    return f"{rate}. The largest worker held {memory}."
