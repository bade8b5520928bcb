from typing import Any

from catalog.readers.tools import (
    flashinfer_trace,
    google_benchmark,
    kernelbench_eval,
    kernelbench_timing,
    nvbench,
    pytest_benchmark,
)

READERS: list[Any] = [
    flashinfer_trace,
    kernelbench_eval,
    kernelbench_timing,
    nvbench,
    pytest_benchmark,
    google_benchmark,
]
