import csv
import json
import subprocess
from datetime import UTC, datetime

import pytest

from catalog.manifests.errors import InputError
from catalog.models import Caveat, Group, Run
from catalog.readers.kernelbench.module import signature_of
from catalog.readers.kernelbench.problem import ProblemName
from tests.factories import GRU, STARTER, import_file, read
from tests.pages import text

MODULE = """
import torch
raise SystemExit("a module must never be executed")
Rows = columns = 64; depth, scale = 8, 0.5
shape = (columns, depth * 2)
layers = 3
def get_inputs():
    factor = torch.rand(())
    X = torch.rand(Rows, *shape).half() * factor
    mask = torch.randint(0, 2, X.shape).bool()
    other = torch.triu(torch.randn((depth, 5), dtype=torch.bfloat16))
    return [X, mask, other, torch.randint(0, 9, (Rows,))]
def get_init_inputs():
    return [depth, layers, scale, shape, 7]
"""
TIMING = {"mean": 2.66, "std": 0.0199, "min": 2.65, "max": 2.86, "num_trials": 100, "hardware": "NVIDIA H100 PCIe"}


def make_checkout(folder, timings, commit=True):
    (folder / "KernelBench/level1").mkdir(parents=True)
    (folder / "KernelBench/level1/1_Masked_ReLU.py").write_text(MODULE)
    (folder / "results/timing/lab").mkdir(parents=True)
    (folder / "results/timing/lab/baseline_time_torch.json").write_text(json.dumps({"level1": timings}))
    for command in ("init", "add .", "commit -m timings") if commit else ():
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, "-C", folder, *command.split()], check=True, capture_output=True)
    return folder


def test_inputs_axes_and_scalars_come_from_the_syntax_alone():
    signature = signature_of(MODULE)
    assert [(i.name, [d.name or d.value for d in i.dimensions], i.dtype) for i in signature.inputs] == [
        ("x", ["Rows", "columns", 16], "fp16"),
        ("mask", ["Rows", "columns", 16], "bool"),
        ("input_4", ["depth", 5], "bf16"),
        ("input_5", ["Rows"], "int64"),
    ]
    assert signature.axes == {"rows": 64, "columns": 64, "depth": 8}
    assert signature.scalars == {"layers": {"dtype": "int32", "value": 3}, "scale": {"dtype": "fp32", "value": 0.5}}


@pytest.mark.parametrize("size", ["unknown()", "9 ** 9 ** 9", "1 // 0"])
def test_a_shape_that_needs_execution_is_refused(size):
    with pytest.raises(InputError, match="without running"):
        signature_of(f"def get_inputs(): return [torch.rand({size})]")


@pytest.mark.parametrize(
    ("file_name", "family"),
    [
        ("1_Gemm_BatchNorm.py", "gemm"),
        ("2_L1Norm_.py", "normalization"),
        ("3_Max_Pooling.py", "reduction"),
        ("4_X.py", "other"),
    ],
)
def test_the_first_telling_word_gives_the_family(file_name, family):
    assert ProblemName("level2", file_name).family == family


def test_a_checkout_gives_runs_skips_and_located_refusals(tmp_path):
    timings = {
        "1_Masked_ReLU.py": TIMING,
        "2_Untimed.py": None,
        "3_Absent.py": TIMING,
        "4_Zero.py": TIMING | {"mean": 0},
    }
    [run], problems = read(make_checkout(tmp_path, timings))
    assert run.spec["timing"]["latencyNs"] == {
        "mean": 2_660_000,
        "minimum": 2_650_000,
        "maximum": 2_860_000,
        "confidence95": [2_656_100, 2_663_900],
    }
    assert [(p.outcome, p.where.partition("level1, ")[2]) for p in problems] == [
        ("skipped", "2_Untimed.py"),
        ("rejected", "3_Absent.py"),
        ("rejected", "4_Zero.py, mean"),
    ]


def test_a_copy_without_history_is_not_given_the_pinned_date(tmp_path):
    folder = make_checkout(tmp_path, {"1_Masked_ReLU.py": TIMING}, commit=False)
    assert "--observed-at" in read(folder)[1][0].message
    [run], _ = read(folder, observed_at=datetime(2026, 1, 2, tzinfo=UTC))
    assert run.spec["observedAt"] == "2026-01-02T00:00:00.000Z"


def test_the_real_checkout(db, client, kernelbench_checkout, real_data):
    assert import_file(kernelbench_checkout).counts == {"new": 1000, "existing": 0, "rejected": 0, "skipped": 0}
    assert Group.objects.count() == 500
    fields = (
        "external_id",
        "digest",
        "workload__digest",
        "implementation__digest",
        "operation_spec__digest",
        "group__key",
    )
    with (real_data / "expected" / "kernelbench-runs.tsv").open() as table:
        expected = {tuple(row.values()) for row in csv.DictReader(table, delimiter="\t")}
    assert expected and expected <= set(Run.objects.values_list(*fields))
    assert import_file(STARTER).counts["existing"] == 5
    page = text(client.get(Run.objects.get(external_id=GRU).get_absolute_url()))
    assert "82.1 ms ±0.07 · mean of 100" in page and "Rank 2 in its comparison group" in page
    assert Caveat.objects.filter(scope="run").count() == 10
