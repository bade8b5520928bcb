"""A trace's workload: as bare parameters, or with the tensors that its definition states."""

import ast
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

from catalog.manifests.digests import Document
from catalog.manifests.errors import InputError, quoted
from catalog.manifests.manifest import Manifest
from catalog.policies.vocabulary import dtype_name
from catalog.readers.common import building, cases, json_text
from catalog.readers.common.families import family_of_name
from catalog.readers.common.json_fields import Fields, fingerprint

_ARITHMETIC: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Div: operator.truediv,
    # In floats, a huge power overflows at once.
    ast.Pow: math.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


def parameters_of(workload: Fields) -> dict[str, Any]:
    if "axes" not in workload:
        raise workload.refusal("axes", "the size of each variable axis")
    axes, inputs = workload.child("axes"), workload.child("inputs")
    parameters: dict[str, Any] = {name: axes.integer(name) for name in axes}
    for name in inputs:
        given = inputs.child(name)
        if (generator := _generator(given)) != "random":
            parameters[f"input {name}"] = _scalar(given) if generator == "scalar" else generator
    if "tolerance" in workload:
        parameters["tolerance"] = workload.plain("tolerance")
    return parameters


def _scalar(given: Fields) -> float:
    return int(given.flag("value")) if isinstance(given.raw.get("value"), bool) else given.number("value")


def _generator(given: Fields) -> str:
    kind = given.optional_text("type") or "random"
    if kind == "safetensors":
        # Recorded inputs of one shape can differ in cost, and their path is not for publication.
        return f"safetensors_{fingerprint(given.text('path') + ' ' + given.optional_text('tensor_key'))}"
    return cases.token(kind)


def manifests_of(source: str, document: Document, workload: Fields) -> tuple[Manifest, Manifest]:
    definition = Fields(document, "definition")
    name, declared, given = definition.text("name"), definition.child("axes"), workload.child("inputs")
    sizes, tokens = _sizes(declared, workload.child("axes")), _tokens(declared)
    axes: Document = {token: {"role": "variable", "type": "integer"} for token in tokens.values()}
    for axis in declared:
        if declared.child(axis).text("type") == "const":
            axes[tokens[axis]] |= {"role": "constant", "value": sizes[axis]}
    inputs, outputs = (_arguments(definition.child(side), tokens) for side in ("inputs", "outputs"))
    # The reference is only hashed: two definitions of one name and signature may compute different things.
    code = document.get("reference")
    expression = f"{source}: {name} {fingerprint(code if isinstance(code, str) else '')}"
    spec = {
        "family": family_of_name(f"{definition.optional_text('op_type')} {name}"),
        "axes": axes,
        "inputs": list(inputs.values()),
        "outputs": list(outputs.values()),
        "semantics": {"expression": expression, "mutation": "none", "determinism": "unspecified"},
    }
    operation = Manifest.build("OperationSpec", building.slug(f"{source} {name}"), spec, title=building.title(name))
    values = {tokens[axis]: size for axis, size in sizes.items()}
    case: Document = {"operationSpecDigest": operation.digest, "axes": values, "tensors": {}}
    for key in given:
        if key not in inputs:
            raise InputError("the definition has no such input; give the one that was run", given.place_of(key))
    for key, argument in inputs.items():
        stated = given.child(key)
        if tensor := argument.get("tensor"):
            shape = [values.get(size, size) for size in tensor["shape"]]
            case["tensors"][argument["name"]] = tensor | {"shape": shape, "data": {"generator": _generator(stated)}}
        elif _generator(stated) == "scalar":
            case.setdefault("scalars", {})[argument["name"]] = argument["scalar"] | {"value": _scalar(stated)}
        else:
            data = {"generator": _generator(stated)}
            case["tensors"][argument["name"]] = argument["scalar"] | {"shape": [1], "data": data}
    case["correctness"] = _correctness(workload.child("tolerance"))
    slug = building.slug(" ".join([operation.name, *(str(values[axis]) for axis in sorted(values))]), 200)
    return operation, Manifest.build("WorkloadCase", slug, case, title=building.title(name))


def _correctness(tolerance: Fields) -> Document:
    if not (stated := tolerance.parameters()):
        return {"comparator": "not_asserted"}
    names = {
        "max_atol": "maxAbsoluteError",
        "max_rtol": "maxRelativeError",
        "required_matched_ratio": "requiredMatchedRatio",
    }
    # Settings that a workload has no field for still count for its identity.
    others = {key: value for key, value in stated.items() if key not in names}
    comparator = f"tolerance_{fingerprint(json_text.stable(others))}" if others else "tolerance"
    return {"comparator": comparator} | {
        field: tolerance.number(key) for key, field in names.items() if key in tolerance
    }


def _tokens(names: Iterable[str]) -> dict[str, str]:
    """N and n are two axes."""
    tokens: dict[str, str] = {}
    taken = set()
    for name in sorted(names):
        token = cases.token(name)
        tokens[name] = f"{token}_{fingerprint(name)}" if token in taken else token
        taken.add(token)
    return tokens


def _arguments(side: Fields, axes: dict[str, str]) -> dict[str, Document]:
    arguments = {}
    for name, token in _tokens(side).items():
        stated = side.child(name)
        dtype, shape = cases.token(dtype_name(stated.text("dtype"))), list[str | int]()
        for size in stated.items("shape") if "shape" in stated else []:
            is_axis = isinstance(size, str) and size in axes
            shape.append(axes[size] if is_axis else _fixed_size(size, stated))
        signature: Document = {"tensor": {"shape": shape, "dtype": dtype}} if shape else {"scalar": {"dtype": dtype}}
        arguments[name] = {"name": token} | signature
    return arguments


def _fixed_size(size: Any, tensor: Fields) -> int:
    try:
        return Fields({"size": size}).integer("size")
    except InputError:
        raise InputError("a size is no axis of the definition; declare it", tensor.place_of("shape")) from None


def _sizes(declared: Fields, given: Fields) -> dict[str, int]:
    sizes = {name: given.integer(name) for name in given}
    for name in sizes:
        if name not in declared:
            raise InputError("the definition has no such axis; give the one that was run", given.place_of(name))
    for name in sorted(declared, key=lambda name: "expression" in declared.child(name)):
        axis = declared.child(name)
        if axis.text("type") == "const":
            size = axis.integer("value")
        else:
            size = _derived(axis, sizes) if "expression" in axis else given.integer(name)
        if sizes.setdefault(name, size) != size:
            raise given.refusal(name, f"{size}, as the definition has it")
    return sizes


def _derived(axis: Fields, sizes: dict[str, int]) -> int:
    def value_of(node: ast.expr) -> float:
        if isinstance(node, ast.Constant) and type(node.value) is int:
            return node.value
        if isinstance(node, ast.BinOp):
            return _ARITHMETIC[type(node.op)](value_of(node.left), value_of(node.right))
        if isinstance(node, ast.UnaryOp):
            return _ARITHMETIC[type(node.op)](value_of(node.operand))
        return sizes[node.id if isinstance(node, ast.Name) else ""]

    text = axis.text("expression")
    try:
        size = json_text.plain_number(float(value_of(ast.parse(text, mode="eval").body)))
        return Fields({"size": size}).integer("size")
    except (SyntaxError, ValueError, KeyError, ArithmeticError, RecursionError, MemoryError):
        remedy = "make it arithmetic on axes with a whole result, or import the traces without their definition"
        raise InputError(f"cannot work out {quoted(text)}; {remedy}", axis.place_of("expression")) from None
