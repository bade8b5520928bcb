"""What does the computing: projects and revisions of their implementations."""

from typing import Literal, Required

from typing_extensions import TypedDict

from catalog.manifests.schemas import fields as f


class Host(TypedDict):
    kind: Literal["github", "huggingface", "gitlab", "other"]
    id: f.Text200


class Package(TypedDict):
    ecosystem: f.Token
    name: f.Text200


class SoftwareProject(TypedDict, total=False):
    name: Required[f.Text200]
    kind: Literal["library", "individual", "vendor"]
    repository: f.Text2000
    homepage: f.Text2000
    host: Host
    packages: list[Package]


class ProjectRevision(TypedDict, total=False):
    repository: f.Text2000
    commit: f.Commit
    version: f.Text100
    treeDigest: f.Digest


class OperationReference(TypedDict):
    specDigest: f.Digest


class EntryPoint(TypedDict, total=False):
    language: Required[f.Token]
    path: f.Text500
    symbol: f.Text200
    interface: f.Token


class Support(TypedDict, total=False):
    hardwareArchitectures: Required[list[f.Token]]
    productsTested: list[f.Text100]
    axes: list[f.Text200]
    dtypes: Required[list[f.Token]]
    layouts: list[f.Text50]


class SourceFile(TypedDict, total=False):
    contentDigest: Required[f.Digest]
    fileName: f.Text200
    sizeBytes: f.Count


class Install(TypedDict, total=False):
    kind: Required[Literal["git", "pip", "package", "container", "source"]]
    repository: f.Text2000
    commit: f.Commit
    package: f.Text200
    version: f.Text100
    command: f.Text1000


class BuildVariant(TypedDict, total=False):
    name: Required[f.Name]
    install: Required[Install]
    requirements: dict[f.Token, f.Text200]


class LicenseEvidence(TypedDict, total=False):
    path: Required[f.Text500]
    digest: f.Digest


class Licensing(TypedDict, total=False):
    declared: f.Text200
    concluded: f.Text200
    evidence: LicenseEvidence


class ImplementationRevision(TypedDict, total=False):
    projectRevision: Required[ProjectRevision]
    operation: Required[OperationReference]
    callable: Required[EntryPoint]
    support: Required[Support]
    source: SourceFile
    buildVariants: list[BuildVariant]
    licensing: Required[Licensing]
