import copy
import json
import random

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from catalog.manifests.digests import canonical_json, comparison_key, manifest_digest
from catalog.manifests.manifest import Manifest
from catalog.manifests.measurements import metric_key, primary_of
from tests.factories import STARTER

BUNDLE = json.loads(STARTER.read_text())
MANIFESTS = [
    *BUNDLE["operations"],
    *BUNDLE["workloads"],
    *(item["manifest"] for item in BUNDLE["implementations"]),
    *(part for record in BUNDLE["runs"] for part in record.values()),
]
manifests = st.sampled_from(MANIFESTS).map(copy.deepcopy)


def shuffled(value, rng):
    if isinstance(value, dict):
        return {key: shuffled(value[key], rng) for key in rng.sample(list(value), len(value))}
    return [shuffled(item, rng) for item in value] if isinstance(value, list) else value


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def test_the_published_example_has_its_digest_and_key():
    run = Manifest.parse(next(r["run"] for r in BUNDLE["runs"] if "grubidirectional" in r["run"]["metadata"]["name"]))
    workload = next(w for w in BUNDLE["workloads"] if manifest_digest(w) == run.spec["workloadDigest"])
    assert run.digest.startswith("sha256:e574fdd56724b02e")
    key = comparison_key(run.spec, workload["spec"], metric_key(primary_of(run.spec)))
    assert key.startswith("sha256:edf80fcb84f7e8bb")


@given(manifests, st.integers(), st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=200))
def test_a_digest_ignores_key_order_and_metadata(document, seed, title):
    other = shuffled(document, random.Random(seed)) | {"metadata": {"name": "other", "title": title}}
    assert Manifest.parse(other).digest == Manifest.parse(document).digest


@given(manifests, st.data())
def test_a_digest_changes_with_any_change_to_the_spec(document, data):
    before = manifest_digest(document)
    holder, key = data.draw(st.sampled_from(list(slots(document["spec"]))))
    value = holder[key]
    if isinstance(value, dict | list) or data.draw(st.booleans()):
        del holder[key]
    else:
        holder[key] = value + ("x" if isinstance(value, str) else 1)
    assert manifest_digest(document) != before


scalars = st.integers(-(2**53) + 1, 2**53 - 1) | st.floats(allow_nan=False, allow_infinity=False) | st.text()


@given(st.recursive(scalars | st.booleans() | st.none(), lambda s: st.lists(s) | st.dictionaries(st.text(), s)))
def test_the_quick_encoder_agrees_with_the_library(value):
    assert canonical_json(value) == rfc8785.dumps(value)


@pytest.mark.parametrize("value", [1.0, -0.0, 1e-6, 1e21, 1e16, 0.0001, "\x7f\b\x1f", {"\U0001f600": 1, "\uffff": 2}])
def test_the_quick_encoder_at_the_edges(value):
    assert canonical_json({"a": [value]}) == rfc8785.dumps({"a": [value]})


def test_durations_and_support_lists_are_the_only_rewrites():
    run = copy.deepcopy(BUNDLE["runs"][0]["run"])
    expected = manifest_digest(run)
    run["spec"]["timing"]["latencyNs"] |= {"mean": "6.97 ms", "maximum": "6980µs"}
    assert Manifest.parse(run).digest == expected
    run["spec"]["observedAt"] = run["spec"]["observedAt"].replace(".000Z", "Z")
    assert Manifest.parse(run).digest != expected
    implementation = copy.deepcopy(BUNDLE["implementations"][0]["manifest"])
    implementation["spec"]["support"]["dtypes"] = ["fp32", "bf16", "fp32"]
    assert Manifest.parse(implementation).spec["support"]["dtypes"] == ["bf16", "fp32"]


@pytest.mark.parametrize(
    ("statistic", "latency", "value"),
    [("mean", {"mean": 5, "median": 4}, 5), ("p50", {"mean": 5, "median": 4}, 4), ("median", {"mean": 5}, 5)],
)
def test_the_primary_measurement(statistic, latency, value):
    primary = primary_of({"timing": {"primaryStatistic": statistic, "latencyNs": latency}})
    assert (metric_key(primary), primary.value) == (f"latency:{statistic}:ns", value)
