import pytest

from catalog.models import Group, Implementation, Run
from tests.factories import import_file, read

HEADER = (
    "Problem,Provider,OperationKind,Operation,Disposition,Status,"
    "m,A,split_k_slices,cta_m,Bytes,Flops,Runtime,GB/s,GFLOPs\n"
)


def row(kernel="k128", disposition="passed", status="success", m=512, a="f16:row", slices=1, tile=128, ms="0.25"):
    return f"1,CUTLASS,gemm,{kernel},{disposition},{status},{m},{a},{slices},{tile},10,20,{ms},,\n"


SAMPLE = HEADER + row() + row("k64", tile=64, ms="0.5")


def test_console_text_around_the_table_changes_nothing():
    runs, _ = read(f"====\n  Problem ID: 1\nCSV Results:\n\n{SAMPLE}\nWrote results to '/home/me/x.csv'\n", gpu="H100")
    assert [run.spec["timing"]["latencyNs"] for run in runs] == [{"mean": 250_000}, {"mean": 500_000}]
    assert read(SAMPLE, gpu="H100")[0] == runs


@pytest.mark.parametrize(
    ("change", "groups"), [({"kernel": "k64", "tile": 64}, 1), ({"slices": 2}, 1), ({"m": 8}, 2), ({"a": "f32:row"}, 2)]
)
def test_tiles_and_split_k_belong_to_the_implementation(db, change, groups):
    import_file(HEADER + row() + row(**change), gpu="H100")
    assert (Implementation.objects.count(), Group.objects.count()) == (1 + ("m" not in change), groups)


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"disposition": "incorrect"}, "incorrect_numerical"),
        ({"disposition": "failed", "ms": 0}, "runtime_error"),
        ({"disposition": "not_verified", "status": "internal error", "ms": 0}, "runtime_error"),
    ],
)
def test_a_failure_has_no_time(change, status):
    [run], _ = read(HEADER + row(**change), gpu="H100")
    assert run.spec["status"] == status and "timing" not in run.spec


@pytest.mark.parametrize("change", [{"disposition": "not_supported", "ms": 0}, {"ms": 0}])
def test_what_never_ran_is_skipped(change):
    runs, [problem] = read(HEADER + row(**change), gpu="H100")
    assert not runs and problem.outcome == "skipped"


def test_an_unverified_kernel_is_taken_with_a_warning():
    runs, problems = read(HEADER + row(disposition="not_verified"), gpu="H100")
    assert len(runs) == 1 and "did not verify" in problems[-1].message


def test_arguments_that_look_alike_get_a_warning():
    _, problems = read(HEADER + row() + row(a="f16:row."), gpu="H100")
    assert "full stop" in problems[-1].message


def test_a_cut_off_row_is_refused():
    runs, problems = read(SAMPLE[:-4], "a.csv", gpu="H100")
    assert len(runs) == 1 and (problems[0].where, problems[0].outcome) == ("a.csv, row 3", "rejected")


def test_the_real_file(db, real_data):
    path = real_data / "cutlass" / "best.gemm.csv"
    assert read(path, gpu="RTX 6000")[0][0].spec["timing"]["latencyNs"] == {"mean": 1_548_980}
    assert "gpu" in {problem.needs for problem in read(path)[1]}
    import_file(path, gpu="RTX 6000")
    assert (Run.objects.count(), Implementation.objects.count(), Group.objects.count()) == (12, 12, 1)
    run = Run.objects.first()
    assert run.workload.spec["tensors"]["a"] == {"shape": [1152, 4096], "dtype": "fp16"}
    assert run.spec["correctness"] == {"comparator": "cutlass_reference"}
