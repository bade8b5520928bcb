import pytest

from catalog.models import Group
from tests.factories import import_file, read

SAMPLE = """starting in /home/someone/task
benchmark-count: 2
benchmark.0.spec: size: 1024; seed: 7
benchmark.0.runs: 100
benchmark.0.mean: 20000.4
benchmark.0.std: 500.0
benchmark.0.err: 50.0
benchmark.0.best: 19000.0
benchmark.0.worst: 22000.0
benchmark.1.spec: size: 2048; seed: 7
benchmark.1.status: fail
benchmark.1.error: mismatch in /home/someone/task
check: fail
"""


def test_a_timed_and_a_failed_benchmark():
    [timed, failed], _ = read(SAMPLE, gpu="H100")
    assert timed.spec["timing"]["samples"] == 100
    assert timed.spec["timing"]["latencyNs"].items() >= {"mean": 20_000, "minimum": 19_000, "maximum": 22_000}.items()
    assert failed.spec["status"] == "incorrect_numerical" and "timing" not in failed.spec
    assert "someone" not in str([timed.document, failed.document])


def test_timestamps_and_colours_change_nothing():
    decorated = "".join(f"12:00:01 \x1b[32m{line}\x1b[0m\r\n" for line in SAMPLE.splitlines())
    assert read(decorated, gpu="H100") == read(SAMPLE, gpu="H100")


def test_two_submissions_share_their_groups(db):
    import_file(SAMPLE, gpu="H100", operation="sum", implementation="a")
    import_file(
        SAMPLE.replace("size: 1024; seed: 7", "seed: 7; size: 1024"), gpu="H100", operation="sum", implementation="b"
    )
    assert [group.runs.count() for group in Group.objects.all()] == [2, 2]


def test_a_second_evaluation_is_kept_apart():
    runs, problems = read(SAMPLE + SAMPLE.replace("20000.4", "21000"), gpu="H100")
    assert len(runs) == 4 and "2 evaluations" in problems[0].message


@pytest.mark.parametrize("end", ["mean: 200", "worst: 22"])
def test_a_cut_off_number_is_no_time(end):
    runs, [count, cut, *_] = read(SAMPLE[: SAMPLE.index(end) + len(end)], "a.log", gpu="H100")
    assert not runs and "2 benchmarks" in count.message and cut.where.startswith("a.log, line 3")


def test_log_text_in_a_spec_is_refused():
    runs, _ = read(SAMPLE.replace("seed: 7", "seed: 7/home/someone"), gpu="H100")
    assert not runs


def test_a_profile_is_skipped():
    _, [problem] = read("benchmark.0.spec: n: 1\nbenchmark.0.report: QUJD\n", gpu="H100")
    assert problem.outcome == "skipped"


def test_the_real_file(real_data):
    runs, problems = read(real_data / "gpumode" / "benchmark.log", gpu="B200")
    assert len(runs) == 15 and runs[0].spec["timing"]["latencyNs"]["mean"] == 19_859
    assert {problem.needs for problem in problems} == {"host", "operation", "implementation", "observed_at"}
