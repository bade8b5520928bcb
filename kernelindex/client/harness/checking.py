"""Comparing outputs on fresh random inputs, in a way that the usual cheats fail."""

import copy
import secrets
import time
from collections.abc import Callable
from typing import Any

import torch

from kernelindex.client.harness.job import CHECKED_INPUTS, TOLERANCE, Failure
from kernelindex.client.harness.timing import synchronize, tensors_in

_ON_NEW_INPUTS = "it is right at first, but not on new inputs, as if it kept a result: "
_WHILE_TIMED = "it is right at first, but not while it is timed: "


def check(model: Any, reference: Any, inputs: list[Any], fresh_inputs: Callable[[], list[Any]], device: str) -> float:
    """Returns the largest absolute error."""
    errors = []
    for trial in range(CHECKED_INPUTS):
        # New values in the same tensors, so that a result remembered by address is wrong.
        for old, new in zip(tensors_in(inputs), tensors_in(fresh_inputs()), strict=True):
            old.copy_(new)
        errors.append(_check_once(model, reference, inputs, device, _ON_NEW_INPUTS if trial else ""))
    return max(errors)


def check_timed(reference: Any, inputs: list[Any], device: str, timed_call: Any) -> None:
    _check_once(timed_call, reference, inputs, device, _WHILE_TIMED)


def _check_once(model: Any, reference: Any, inputs: list[Any], device: str, context: str) -> float:
    seed, own_inputs = secrets.randbits(31), copy.deepcopy(inputs)
    torch.manual_seed(seed)
    synchronize(device)
    # The module goes first, so that it cannot find the reference's answer in freed memory.
    outputs = tensors_in(model(*inputs))
    on_return = [tensor.clone() for tensor in outputs]
    torch.manual_seed(seed)
    expected = tensors_in(reference(*own_inputs))
    synchronize(device)
    if not expected:
        raise Failure("invalid_reference", "the reference returns no tensor")
    if _compare(tensors_in(inputs), tensors_in(own_inputs))[0]:
        raise Failure("policy_violation", "it changes its inputs, which the reference does not")
    fault, error = _compare(on_return, expected)
    if fault is None:
        return error
    time.sleep(0.5)
    synchronize(device)
    if not _compare(outputs, expected)[0]:
        raise Failure(
            "policy_violation", "its output is not ready when it returns; wait for its other streams or threads"
        )
    raise Failure(fault.status, f"{context}{fault}")


def _compare(actual: list[Any], expected: list[Any]) -> tuple[Failure | None, float]:
    shapes = [[list(tensor.shape) for tensor in tensors] for tensors in (actual, expected)]
    if shapes[0] != shapes[1]:
        return Failure("incorrect_shape", f"its outputs have shapes {shapes[0]}, not {shapes[1]}"), 0
    largest = 0.0
    for ours, theirs in zip(actual, expected, strict=True):
        if ours.dtype != theirs.dtype:
            return Failure("incorrect_dtype", f"an output is {ours.dtype}, not {theirs.dtype}"), 0
        if torch.equal(ours, theirs):
            continue
        if not theirs.is_floating_point():
            return Failure("incorrect_numerical", "an output of whole numbers differs from the reference's"), 0
        ours, theirs = ours.float(), theirs.float()
        error = (ours - theirs).nan_to_num(0, 0, 0).abs().max().item()
        # The absolute tolerance follows the output's size. A fixed one lets zeros pass for small outputs.
        typical = theirs.nan_to_num(0, 0, 0).abs().mean().item()
        if not torch.allclose(ours, theirs, rtol=TOLERANCE, atol=TOLERANCE * typical, equal_nan=True):
            how = f"differs from the reference's by up to {error:.3g}" if ours.any() else "is all zeros"
            return Failure("incorrect_numerical", f"an output {how}"), error
        largest = max(largest, error)
    return None, largest
