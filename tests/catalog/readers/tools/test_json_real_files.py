from collections import Counter

import pytest

from catalog.readers import reading
from catalog.readers.common.files import InputFile
from catalog.readers.common.hints import Hints
from catalog.readers.reading import READERS
from catalog.readers.tools import flashinfer_trace
from tests.catalog.readers.tools.json_samples import GPU, group, ns, read


@pytest.mark.parametrize(
    ("path", "count", "passed", "skipped", "first"),
    [
        ("kernelbench/older/T4_modal", 249, 249, 1, 4_460_000),
        ("kernelbench/eval/level1-older-layout", 98, 37, 0, 26_300_000),
        ("kernelbench/eval/level1-newer-layout", 9, 6, 0, 22_100_000),
        ("flashinfer/traces/gemm", 25, 22, 0, 92_160),
        ("nvbench/test_ref.json", 88, 88, 38, 1_003_472),
        ("nvbench/s5_cub.json", 21, 21, 0, 31_000),
        ("google-benchmark/memcpy.json", 26, 26, 0, 16_366),
        ("google-benchmark/repetitions-cpu.json", 2, 1, 0, 20_998),
        ("pytest-benchmark", 48, 48, 0, 16_670_352),
    ],
)
def test_right_values(real_data, path, count, passed, skipped, first):
    runs, problems = read(real_data / path, gpu=GPU, level=1)
    assert [problem.outcome for problem in problems] == ["skipped"] * skipped
    assert (len({str(run) for run in runs}), ns(runs[0])) == (count, first)
    assert sum(run["status"] == "passed" for run in runs) == sum("timing" in run for run in runs) == passed


def test_one_timing_file_can_mix_gpus(real_data):
    entries = list(reading.read([reading.Input.from_path(real_data / "kernelbench/older/A100_modal")], Hints()))
    gpus = {e.digest: e.spec["hardware"]["product"] for e in entries if "hardware" in getattr(e, "spec", ())}
    runs, _ = read(real_data / "kernelbench/older/A100_modal")
    assert sorted(("80GB" in gpus[key], n) for key, n in Counter(r["environmentDigest"] for r in runs).items()) == [
        (False, 245),
        (True, 5),
    ]


def test_repetitions_are_samples(real_data):
    runs, _ = read(real_data / "google-benchmark/memcpy.json", gpu=GPU)
    assert {run["timing"]["samples"] for run in runs} == {5}


def test_traces_of_one_session_share_a_timer(real_data):
    runs, _ = read(real_data / "flashinfer/traces")
    assert len({run["protocolDigest"] for run in runs}) == 1


def test_array_libraries_compete(real_data):
    runs, _ = read(real_data / "pytest-benchmark", gpu=GPU)
    assert set(Counter(map(group, runs)).values()) == {2}


def test_traces_take_tensors_from_their_definition(real_data):
    files = reading.Input.from_path(real_data / "flashinfer").files
    definitions = flashinfer_trace.definitions_in(files)
    assert set(definitions) == {"gemm_n128_k2048", "rmsnorm_h4096"}
    file = next(file for file in files if file.name.endswith("gemm_n128_k2048.jsonl"))
    entries = list(flashinfer_trace.read(file, Hints(host="lab"), definitions))
    workloads = [e.spec for e in entries if getattr(e, "kind", "") == "WorkloadCase"]
    assert len(workloads) == 25
    assert [tensor["shape"] for tensor in workloads[0]["tensors"].values()] == [[6, 2048], [128, 2048]]


def test_no_reader_claims_another_format(real_data):
    owners = {
        "kernelbench/older": "kernelbench_timing",
        "kernelbench/results": "kernelbench_timing",
        "kernelbench/eval": "kernelbench_eval",
        "flashinfer/traces": "flashinfer_trace",
        "nvbench": "nvbench",
        "google-benchmark": "google_benchmark",
        "pytest-benchmark": "pytest_benchmark",
    }
    for path in filter(lambda path: path.is_file(), real_data.rglob("*")):
        file, name = InputFile.from_path(path), path.relative_to(real_data).as_posix()
        claims = [r.__name__.rpartition(".")[2] for r in READERS if r.recognizes(file)]
        claims = [claim for claim in claims if claim in owners.values()]
        assert claims == [owner for folder, owner in owners.items() if name.startswith(folder)], name
        assert flashinfer_trace.is_definition(file) == name.startswith("flashinfer/definitions"), name
