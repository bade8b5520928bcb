import hashlib
import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import rfc8785

Document = dict[str, Any]

_encode_sorted = json.JSONEncoder(ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":")).encode
# Whole floats, exponents, and integers that may be too large.
_NUMBER_MAY_DIFFER = re.compile(r"[:,\[]-?(?:\d+\.0[,\]}]|[\d.]+e[+-]|\d{16,}[,\]}])")


def digest_of_bytes(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def canonical_json(value: Any) -> bytes:
    """RFC 8785. The standard encoder is several times faster, and is used wherever the two agree."""
    text = _encode_sorted(value)
    return rfc8785.dumps(value) if _NUMBER_MAY_DIFFER.search(f"[{text}]") or not text.isascii() else text.encode()


def digest_of(value: Any) -> str:
    return digest_of_bytes(canonical_json(value))


def manifest_digest(document: Mapping[str, Any]) -> str:
    """`metadata` is editorial, so it never counts."""
    return digest_of({"apiVersion": document["apiVersion"], "kind": document["kind"], "spec": document["spec"]})


@lru_cache(maxsize=256)
def _correctness_key(policy: tuple[tuple[str, Any], ...]) -> str:
    return digest_of({"correctness": dict(policy)})


def comparison_key(run_spec: Document, workload_spec: Document, metric: str) -> str:
    """Runs are comparable exactly when this key is equal."""
    return digest_of(
        {
            "v": 1,
            "operation": workload_spec["operationSpecDigest"],
            "workload": run_spec["workloadDigest"],
            "protocol": run_spec["protocolDigest"],
            "environment": run_spec["environmentDigest"],
            "correctness": _correctness_key(tuple(workload_spec["correctness"].items())),
            "metric": metric,
        }
    )
