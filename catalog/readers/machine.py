"""A machine, from the output of `nvidia-smi` (plain, `-q` or `--query-gpu`) or of PyTorch's `collect_env`.

Only the facts named here are taken, so serial numbers, UUIDs, host names and paths never are.
"""

import csv
import re
from dataclasses import dataclass

from catalog.manifests.errors import InputError
from catalog.policies import gpus

_VERSION = r"(\d[\w.+-]{0,40})"
_FACTS = {
    "driver": rf"(?i:driver version)[ \t]*:[ \t]*{_VERSION}",
    "CUDA runtime": rf"CUDA runtime version: {_VERSION}",
    "CUDA (driver)": rf"CUDA Version[ \t]*:[ \t]*{_VERSION}",
    "PyTorch": rf"PyTorch version: {_VERSION}",
    "PyTorch's CUDA": rf"CUDA used to build PyTorch: {_VERSION}",
    "ROCm": rf"ROCM used to build PyTorch: {_VERSION}",
    "Triton": rf"\] triton=={_VERSION}",
    "Python": rf"Python version: {_VERSION}",
    "OS": r"(?m)^OS: ([\w .()-]{1,60}|Debian GNU/Linux[\w .()-]{1,40})$",
    "memory": r"FB Memory Usage\s+Total\s+: (\d+ MiB)",
    "power limit": r"Power Limit[ \t]+: (\d[\d.]* W)",
}
_QUERY_COLUMNS = {"driver_version": "driver", "memory.total": "memory", "power.limit": "power limit"}
_GPU_NAMES = (
    r"Product Name[ \t]+: (.+)",
    r"(?m)^(?:GPU models and configuration: )?GPU \d+: (.+?)(?: \(UUID.*)?$",
    r"(?m)^GPU models and configuration: (?!Could not|GPU \d)(\S.*)$",
    r"(?m)^\| +\d+  +((?:NVIDIA|Tesla|GeForce|Quadro|[A-Z]\d).*?) +(?:On|Off) +\|",
)
_MIG = r"MIG Mode\s+Current\s+: Enabled|MIG devices:|(?m:^ +MIG \d+g\.)"


@dataclass(frozen=True)
class Machine:
    gpu_names: list[str]
    is_mig: bool
    facts: dict[str, str]


def describe(text: str) -> Machine:
    text = "\n".join(line.rstrip()[:20_000] for line in text.replace("\xa0", " ").splitlines())
    machine = _from_query(text) or Machine(
        [name for pattern in _GPU_NAMES for name in re.findall(pattern, text)],
        bool(re.search(_MIG, text)),
        {name: found[1] for name, pattern in _FACTS.items() if (found := re.search(pattern, text))},
    )
    # A name that the plain table cut short ("NVIDIA GeForce ...") is of use only if its model still shows.
    names = [
        name.strip() for name in machine.gpu_names if gpus.identify(name).known or re.fullmatch(r"[\w ()-]{1,80}", name)
    ]
    if not names and not machine.facts:
        raise InputError(
            "Nothing here looks like the output of nvidia-smi or python -m torch.utils.collect_env. "
            "Paste one of those whole, or move this text to the note."
        )
    return Machine(list(dict.fromkeys(name[:150] for name in names)), machine.is_mig, machine.facts)


def _from_query(text: str) -> Machine | None:
    lines = text.splitlines()
    start = next((n for n, line in enumerate(lines) if re.search(r"(^|, )name(,|$)", line) and "$" not in line), None)
    if start is None:
        return None
    try:
        header, *rows = csv.reader(lines[start:], skipinitialspace=True)
    except csv.Error:
        return None
    names = [column.partition(" [")[0] for column in header]
    devices = [dict(zip(names, row, strict=True)) for row in rows if len(row) == len(names)]
    if not devices or "name" not in names:
        return None
    facts = {fact: devices[0].get(column, "") for column, fact in _QUERY_COLUMNS.items()}
    return Machine(
        [device["name"] for device in devices],
        devices[0].get("mig.mode.current") == "Enabled",
        {fact: value for fact, value in facts.items() if re.fullmatch(r"\d[\d.]{0,20}( \w{1,3})?", value)},
    )
