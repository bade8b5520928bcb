import csv
import io
import json

import jsonschema
import pytest

from catalog.models import Caveat, Environment, Group, Implementation, Operation, OperationSpec, Protocol, Run, Workload
from tests.factories import import_file, read

ROW = {
    "kernel_name": "rms_norm",
    "kernel_provider": "liger",
    "kernel_operation_mode": "forward",
    "metric_name": "speed",
    "metric_unit": "ms",
    "x_name": "H",
    "x_label": "hidden size",
    "x_value": "4096",
    "y_value_50": "0.0292",
    "y_value_20": "0.029",
    "y_value_80": "0.0295",
    "extra_benchmark_config_str": '{"M": 2048, "dtype": "torch.bfloat16"}',
    "gpu_name": "NVIDIA H100 80GB HBM3",
    "timestamp": "2026-03-25 08:30:00",
    "liger_version": "0.8.0",
}


def liger_csv(*changes, delimiter=",", columns=tuple(ROW)):
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, delimiter=delimiter)
    writer.writeheader()
    writer.writerows(ROW | change for change in changes or [{}])
    return text.getvalue()


def test_a_row_is_a_run_with_its_percentiles():
    [run], _ = read(liger_csv())
    assert run.spec["timing"]["latencyNs"] == {"median": 29_200}
    assert [(m["statistic"], m["value"]) for m in run.spec["measurements"]] == [("p20", 29_000), ("p80", 29_500)]
    assert run.spec["observedAt"] == "2026-03-25T08:30:00.000Z"


def test_memory_is_mebibytes_and_equal_percentiles_are_no_spread():
    values = dict.fromkeys(["y_value_50", "y_value_20", "y_value_80"], "96.5")
    [run], _ = read(liger_csv({"metric_name": "memory", "metric_unit": "MB", **values}))
    assert run.spec["measurements"] == [{"metric": "peak_memory", "unit": "mib", "statistic": "median", "value": 96.5}]


@pytest.mark.parametrize(
    ("change", "groups"),
    [
        ({"kernel_provider": "huggingface"}, 1),
        ({"liger_version": "0.1.0"}, 1),
        ({"kernel_provider": "torch", "extra_benchmark_config_str": '{"dtype": "torch.bfloat16", "M": 2048}'}, 1),
        ({"extra_benchmark_config_str": '{"M": 2048, "dtype": "torch.float32"}'}, 2),
        ({"extra_benchmark_config_str": '{"M": 2048, "dtype": "torch.bfloat16", "H": null}'}, 2),
        ({"extra_benchmark_config_str": '{"M": 2048, "m": 1, "dtype": "torch.bfloat16"}'}, 2),
        ({"kernel_operation_mode": "backward"}, 2),
        ({"x_value": "llama_2_7b"}, 2),
        ({"gpu_name": "NVIDIA H100 PCIe"}, 2),
    ],
)
def test_which_rows_share_a_group(db, change, groups):
    import_file(liger_csv({}, change))
    assert (Run.objects.count(), Group.objects.count(), Operation.objects.count()) == (2, groups, 1)


@pytest.mark.parametrize(
    "content",
    [
        "Results\n\n" + liger_csv(columns=tuple(reversed(ROW))) + ",,,\n\n",
        liger_csv(
            {"y_value_50": "0,0292", "y_value_20": "0,029", "y_value_80": "0,0295", "x_value": "4.096"}, delimiter=";"
        ),
        liger_csv({"x_value": "4,096", "timestamp": "25/03/2026 08:30"}, delimiter="\t"),
        liger_csv({"timestamp": "3/25/2026 8:30 AM"}).replace("kernel_name", "Kernel Name"),
    ],
    ids=range(4),
)
def test_a_spreadsheets_respelling_gives_the_same_run(content):
    assert read(content) == read(liger_csv())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"y_value_50": "0"}, "above zero"),
        ({"y_value_50": "nan"}, "finite"),
        ({"y_value_50": ""}, "empty"),
        ({"metric_unit": "us"}, "convert it"),
        ({"timestamp": "03/04/2026"}, "day first or month first"),
        ({"extra_benchmark_config_str": "{broken"}, "does not parse"),
    ],
)
def test_a_bad_cell_is_named_by_row_and_column(change, words):
    runs, [problem] = read(liger_csv({}, change), "results.csv")
    assert len(runs) == 1 and problem.where == f"results.csv, row 3, {next(iter(change))}" and words in problem.message


def test_the_real_files(db, real_data):
    assert import_file(real_data / "liger").counts == {"new": 4467, "existing": 0, "rejected": 0, "skipped": 0}
    assert (Group.objects.count(), Operation.objects.count(), Environment.objects.count()) == (1666, 40, 7)
    assert Run.objects.filter(metric="peak_memory").count() == 1448
    assert Run.objects.filter(workload__dtypes="").count() == 737
    schemas = [json.loads(path.read_text()) for path in (real_data / "kernelindex" / "schemas").iterdir()]
    validators = {schema["title"]: jsonschema.Draft202012Validator(schema) for schema in schemas}
    for model in (OperationSpec, Workload, Implementation, Protocol, Environment, Run):
        for manifest in list(model.objects.values_list("manifest", flat=True))[::9]:
            validators[manifest["kind"]].validate(manifest)


@pytest.mark.parametrize(("backward", "caveats"), [("3.0", 1), ("2.0", 0)])
def test_a_backward_time_that_includes_the_forward_pass_gets_a_caveat(db, backward, caveats):
    times = {"forward": "1.0", "backward": backward, "full": "3.0"}
    rows = [
        {"kernel_provider": provider, "kernel_operation_mode": mode, "y_value_50": ms}
        for provider in ("liger", "torch")
        for mode, ms in times.items()
    ]
    import_file(liger_csv(*rows))
    assert Caveat.objects.filter(scope="workload").count() == caveats
