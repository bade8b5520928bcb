import pytest

from tests.factories import read


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            '==PROF== Connected\n"ID","Kernel Name","Metric Name","Metric Value"\n"0","k","Duration","3"\n',
            "Nsight Compute",
        ),
        ("  k (1,1,1)\n    Section: GPU Speed Of Light Throughput\n", "Nsight Compute"),
        ("Time (%),Total Time (ns),Instances,Avg (ns),Name\n99.5,1200,3,400.0,triton_k\n", "Nsight Systems"),
        (" Time (%)  Total Time (ns)  Instances\n", "Nsight Systems"),
        ('"Name","Calls","TotalDurationNs","AverageNs","Percentage"\n"k",3,1200,400,100.0\n', "rocprof"),
        ("name, memory.total [MiB]\nNVIDIA L4, 23034 MiB\n", "nvidia-smi"),
        ("==============NVSMI LOG==============\n", "nvidia-smi"),
        ("PyTorch version: 2.5.0\nCUDA used to build PyTorch: 12.4\n", "collect_env"),
    ],
)
def test_the_message_says_what_the_file_is(text, words):
    runs, [problem] = read(text, gpu="H100", unit="ms")
    assert not runs and problem.outcome == "unread" and words in problem.message


def test_results_below_a_description_are_read():
    assert read("CUDA used to build PyTorch: 12.4\nN,Triton (ms)\n8,0.5\n", gpu="H100")[0]


def test_the_real_descriptions(real_data):
    for path in (real_data / "environment").iterdir():
        runs, [problem] = read(path, gpu="H100", unit="ms")
        assert not runs and "describes a machine" in problem.message
