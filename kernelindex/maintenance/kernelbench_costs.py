"""Writes catalog/data/kernelbench_costs.json from a KernelBench checkout. Needs torch and einops.

    python -m kernelindex.maintenance.kernelbench_costs CHECKOUT > catalog/data/kernelbench_costs.json

This executes the checkout's modules, on PyTorch's meta device, where tensors have shapes but no data.
"""

import contextlib
import hashlib
import json
import runpy
import sys
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode


def size_in_bytes(values: Any) -> int:
    return sum(leaf.numel() * leaf.element_size() for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor))


def cost_of(path: Path) -> dict[str, int]:
    with torch.device("meta"), torch.no_grad(), contextlib.redirect_stdout(sys.stderr):
        module = runpy.run_path(str(path))
        model, inputs = module["Model"](*module["get_init_inputs"]()), module["get_inputs"]()
        with FlopCounterMode(display=False) as counter:
            outputs = model(*inputs)
    return {
        "inputBytes": size_in_bytes(inputs),
        "outputBytes": size_in_bytes(outputs),
        "flops": counter.get_total_flops(),
    }


def main(checkout: Path) -> None:
    lines = []
    for path in sorted(checkout.glob("KernelBench/level[123]/*.py")):
        name, digest = f"{path.parent.name}/{path.name}", hashlib.sha256(path.read_bytes()).hexdigest()
        try:
            lines.append(f'"sha256:{digest}": {json.dumps({"module": name, **cost_of(path)})}')
        except Exception as error:
            print(f"{name} does not run on the meta device: {error!r:.120}", file=sys.stderr)
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
