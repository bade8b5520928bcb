"""How and where a result was measured: protocols and environments."""

from typing import Required

from typing_extensions import TypedDict

from catalog.manifests.schemas import fields as f


class Harness(TypedDict, total=False):
    name: Required[f.Text200]
    version: f.Text100
    repository: f.Text2000
    commit: f.Commit


class Method(TypedDict, total=False):
    timer: Required[f.Token]
    synchronization: f.Token
    compileIncluded: bool
    setupIncluded: bool
    warmupIterations: f.Natural
    warmupDuration: f.Natural
    measuredIterations: f.Count
    samples: f.Count
    inputRegeneration: f.Token
    outlierPolicy: f.Text500
    primaryStatistic: Required[f.Token]


class ProtocolCorrectness(TypedDict):
    reference: f.Text500
    comparator: f.Token


class DevicePolicy(TypedDict, total=False):
    clocksLocked: bool
    powerLimitWatts: f.Positive
    persistenceMode: bool


class Comparability(TypedDict, total=False):
    family: Required[f.Token]
    notes: f.Text1000


class BenchmarkProtocol(TypedDict, total=False):
    harness: Required[Harness]
    measurement: Required[Method]
    correctness: ProtocolCorrectness
    devicePolicy: DevicePolicy
    comparability: Comparability


class Hardware(TypedDict, total=False):
    vendor: Required[f.Token]
    product: Required[f.Text200]
    architecture: Required[f.Token]
    formFactor: f.Text100
    memoryBytes: f.Count
    count: f.Count
    interconnect: f.Text200


class Framework(TypedDict):
    name: f.Token
    version: f.Text100


class Software(TypedDict, total=False):
    operatingSystem: f.Text200
    kernel: f.Text200
    driver: f.Text100
    cudaToolkit: f.Text100
    compiler: f.Text200
    framework: Framework
    libraries: dict[f.Token, f.Text100]


class DeviceSettings(DevicePolicy, total=False):
    eccEnabled: bool
    environmentVariables: dict[f.Text200, f.Text500]


class ExecutionEnvironment(TypedDict, total=False):
    hardware: Required[Hardware]
    software: Required[Software]
    settings: DeviceSettings
    imageDigest: f.Digest
