"""A result. Durations are whole nanoseconds here: those written as text are converted before validation."""

from typing import Annotated, Literal, Required, get_args

from pydantic import Field
from typing_extensions import TypedDict

from catalog.manifests.schemas import fields as f

Status = Literal[
    "passed",
    "incorrect_shape",
    "incorrect_dtype",
    "incorrect_numerical",
    "compile_error",
    "runtime_error",
    "timeout",
    "resource_exceeded",
    "invalid_reference",
    "policy_violation",
    "suspected_reward_hack",
    "incomplete_evidence",
    "revoked",
]
STATUSES: tuple[str, ...] = get_args(Status)


class RunCorrectness(TypedDict, total=False):
    comparator: Required[f.Token]
    maximumAbsoluteError: f.NonNegative
    maximumRelativeError: f.NonNegative
    matchedRatio: f.Ratio


class Latency(TypedDict, total=False):
    median: f.Count
    mean: f.Count
    p05: f.Count
    p95: f.Count
    minimum: f.Count
    maximum: f.Count
    mad: f.Natural
    confidence95: Annotated[list[f.Natural], Field(min_length=2, max_length=2)]


class Timing(TypedDict, total=False):
    primaryStatistic: Required[f.Token]
    samples: f.Count
    latencyNs: Required[Latency]
    rawSamples: f.ArtifactReference


class Measurement(TypedDict, total=False):
    metric: Required[f.Token]
    unit: Required[f.Token]
    statistic: Required[f.Token]
    value: Required[float]
    sampleCount: f.Count


class SourceNative(TypedDict, total=False):
    source: Required[f.Slug]
    benchmark: f.Text200
    externalId: f.Text500
    metrics: dict[f.Token, float]


class HarnessRevision(TypedDict):
    repository: f.Text2000
    commit: f.Commit


class Evidence(TypedDict, total=False):
    logs: f.ArtifactReference
    rawSamples: f.ArtifactReference
    harness: HarnessRevision


class BenchmarkRun(TypedDict, total=False):
    implementationDigest: Required[f.Digest]
    workloadDigest: Required[f.Digest]
    protocolDigest: Required[f.Digest]
    environmentDigest: Required[f.Digest]
    status: Required[Status]
    correctness: RunCorrectness
    timing: Timing
    measurements: list[Measurement]
    sourceNative: SourceNative
    evidence: Evidence
    observedAt: Required[f.Timestamp]
