"""Profilers' summaries, recognised only to say that they are no benchmark."""

import re

from catalog.manifests.bundle import Bundle
from catalog.manifests.errors import InputError
from catalog.readers.common.files import InputFile
from catalog.readers.common.hints import Hints
from catalog.readers.common.tables import Table, column_key

NAME = "profiler summary"

_COLUMNS = [
    ("Nsight Compute", {"kernelname", "metricname", "metricvalue"}),
    ("Nsight Compute", {"kernelname", "processid", "processname"}),
    ("Nsight Systems", {"time", "totaltimens"}),
    ("Nsight Systems", {"time", "totaltime", "instances"}),
    ("Nsight Systems", {"startns", "durationns", "corrid"}),
    ("rocprof", {"calls", "totaldurationns"}),
    ("rocprof", {"kernelname", "beginns", "endns"}),
    ("rocprof", {"kernelname", "dispatchid"}),
]
_TEXT = {
    "Nsight Compute": re.compile(
        r"^ *Section: GPU Speed Of Light|^ *Metric Name +Metric Unit +Metric Value", re.MULTILINE
    ),
    "Nsight Systems": re.compile(r"^ *Time ?\(%\) +Total Time", re.MULTILINE),
}


def _profiler_of(headers: list[str]) -> str:
    keys = set(map(column_key, headers))
    return next((name for name, columns in _COLUMNS if columns <= keys), "")


def _profiler(file: InputFile) -> str:
    if table := Table.find(file, lambda headers: bool(_profiler_of(headers))):
        return _profiler_of(table.headers)
    return next((name for name, mark in _TEXT.items() if mark.search(file.head)), "")


def recognizes(file: InputFile) -> bool:
    return bool(_profiler(file))


def read(file: InputFile, hints: Hints) -> Bundle:
    raise InputError(
        f"this is a profile from {_profiler(file)}, which is no benchmark: it pools launches of different shapes and "
        "does not state their workloads; time each workload with a benchmark tool, or fill in the plain table"
    )
