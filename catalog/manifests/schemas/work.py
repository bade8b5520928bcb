"""What is computed: operations, and the workloads that give them concrete sizes."""

from typing import Annotated, Literal, Required

from pydantic import Field, StringConstraints
from typing_extensions import TypedDict

from catalog.manifests.schemas import fields as f

SpecialValuePolicy = Literal["reject", "exact_match", "ignore"]


class Axis(TypedDict, total=False):
    role: Required[Literal["variable", "constant", "derived"]]
    type: Required[Literal["integer"]]
    value: f.Integer
    minimum: f.Integer
    maximum: f.Integer
    expression: Annotated[str, StringConstraints(max_length=200, pattern=r"^[a-z0-9_+\-*%/() ]+$")]


class TensorSignature(TypedDict, total=False):
    shape: Required[Annotated[list[f.Natural | f.Token], Field(min_length=1)]]
    dtype: Required[f.Token]
    layout: Literal["row_major", "col_major", "contiguous", "strided"]


class ScalarSignature(TypedDict):
    dtype: f.Token


class Argument(TypedDict, total=False):
    name: Required[f.Token]
    tensor: TensorSignature
    scalar: ScalarSignature


class Semantics(TypedDict, total=False):
    expression: f.Text2000
    mutation: Required[Literal["none", "in_place", "destination"]]
    determinism: Required[Literal["deterministic", "nondeterministic", "unspecified"]]


class Reference(TypedDict, total=False):
    language: Required[f.Token]
    artifact: f.ArtifactReference


class OperationSpec(TypedDict, total=False):
    family: Required[f.Slug]
    axes: Required[dict[f.Token, Axis]]
    inputs: Required[Annotated[list[Argument], Field(min_length=1)]]
    outputs: Required[Annotated[list[Argument], Field(min_length=1)]]
    semantics: Required[Semantics]
    reference: Reference


class TensorData(TypedDict, total=False):
    generator: Required[f.Token]
    seed: f.Natural
    parameters: dict[f.Token, float]
    artifact: f.ArtifactReference


class Tensor(TypedDict, total=False):
    shape: Required[Annotated[list[f.Natural], Field(min_length=1)]]
    dtype: Required[f.Token]
    strides: list[f.Integer]
    alignmentBytes: f.Count
    data: TensorData


class Scalar(TypedDict):
    dtype: f.Token
    value: float


class CaseCorrectness(TypedDict, total=False):
    comparator: Required[f.Token]
    maxAbsoluteError: f.NonNegative
    maxRelativeError: f.NonNegative
    requiredMatchedRatio: f.Ratio
    nanPolicy: SpecialValuePolicy
    infinityPolicy: SpecialValuePolicy


class WorkloadCase(TypedDict, total=False):
    operationSpecDigest: Required[f.Digest]
    axes: Required[dict[f.Token, f.Integer]]
    tensors: Required[dict[f.Token, Tensor]]
    scalars: dict[f.Token, Scalar]
    correctness: Required[CaseCorrectness]


class SuiteCase(TypedDict):
    externalId: f.Text200
    axes: dict[f.Token, f.Integer]


class SuiteCorrectness(TypedDict, total=False):
    comparator: Required[f.Token]
    description: f.Text500


class Aggregation(TypedDict):
    metric: f.Token
    statistic: f.Token


class WorkloadSuite(TypedDict):
    operationSpecDigest: f.Digest
    cases: Annotated[list[SuiteCase], Field(min_length=1)]
    correctness: SuiteCorrectness
    aggregation: Aggregation
