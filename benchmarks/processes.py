import os
import subprocess
import sys
import time
from dataclasses import dataclass

COMMAND = [sys.executable, "-c", "from kernelindex.cli import main; main()"]


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_megabytes: float
    output: str


def kernelindex(*arguments: str) -> Usage:
    """Runs a command as a user would, so its time includes starting Python and Django."""
    start = time.perf_counter()
    command = [*COMMAND, *arguments]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    assert process.stdout
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"kernelindex {' '.join(arguments)} failed: {output}")
    return Usage(time.perf_counter() - start, usage.ru_maxrss / 1024, output)
