"""Peak figures of GPUs, from secondary copies of their datasheets. Where copies disagree, the higher stands."""

from dataclasses import astuple, dataclass
from functools import lru_cache

from catalog.policies import gpus


@dataclass(frozen=True)
class Peaks:
    """Dense rates. Zero is a precision for which no rate is known."""

    memory_gb: float
    bandwidth_gb_s: float
    cache_mib: float
    fp32_tflops: float
    tensor_16_tflops: float
    tensor_8_tflops: float


PEAKS = {
    "H100 SXM": Peaks(80, 3350, 50, 67, 989, 1979),
    "H100 PCIe": Peaks(80, 2048, 50, 51, 756, 1513),
    "H100 NVL": Peaks(94, 3938, 60, 60, 835.5, 1670.5),
    "H200 SXM": Peaks(141, 4800, 50, 67, 989, 1979),
    # No cache size is published for the GH200 or B200; these are the largest of their generations.
    "GH200 96GB": Peaks(96, 4000, 60, 67, 989, 1979),
    "GH200 144GB": Peaks(144, 4900, 60, 67, 989, 1979),
    "B200": Peaks(180, 8000, 126, 80, 2250, 4500),
    "A100 SXM4 40GB": Peaks(40, 1555, 40, 19.5, 312, 0),
    "A100 SXM4 80GB": Peaks(80, 2039, 40, 19.5, 312, 0),
    "A100 PCIe 40GB": Peaks(40, 1555, 40, 19.5, 312, 0),
    "A100 PCIe 80GB": Peaks(80, 1935, 40, 19.5, 312, 0),
    "L40S": Peaks(48, 864, 96, 91.6, 366, 733),
    "L4": Peaks(24, 300, 48, 30.3, 121, 242),
    "A10G": Peaks(24, 600, 6, 35, 70, 0),
    "T4": Peaks(16, 320, 4, 8.1, 65, 0),
    "RTX 3090": Peaks(24, 936, 6, 35.6, 142, 0),
    "RTX 4090": Peaks(24, 1008, 72, 82.6, 330.3, 660.6),
    "RTX 5090": Peaks(32, 1792, 96, 104.8, 419, 838),
    "MI300X": Peaks(192, 5300, 256, 163.4, 1307.4, 2614.9),
    "MI325X": Peaks(256, 6000, 256, 163.4, 1307.4, 2614.9),
    "MI355X": Peaks(288, 8000, 256, 157.3, 2500, 5000),
}


@lru_cache(maxsize=256)
def peaks_of(model: str) -> Peaks | None:
    """A name that fits several models takes the best of each figure. A MIG slice is held to its whole card."""
    gpu = gpus.identify(model.removesuffix(" MIG"))
    fitting = [astuple(peaks) for name, peaks in PEAKS.items() if gpu.covers(gpus.identify(name))]
    return Peaks(*map(max, zip(*fitting, strict=True))) if fitting else None
