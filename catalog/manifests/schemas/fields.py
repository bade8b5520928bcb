"""Field types that several kinds of manifest share."""

import re
from datetime import datetime
from typing import Annotated, Required

from pydantic import AfterValidator, Field, StringConstraints
from typing_extensions import TypedDict

# The largest integer that every JSON implementation holds exactly.
MAX_INTEGER = 2**53 - 1

TOKEN = r"^[a-z][a-z0-9_]*$"
SLUG = r"^[a-z0-9][a-z0-9-]*$"
NAME = r"^[a-z0-9][a-z0-9._-]*$"
DIGEST = r"^sha256:[0-9a-f]{64}$"
COMMIT = r"^[0-9a-f]{40}$"
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?Z", re.ASCII)


def _check_timestamp(text: str) -> str:
    if not _TIMESTAMP.fullmatch(text):
        raise ValueError("write a UTC time such as 2026-03-05T08:38:15Z")
    datetime.fromisoformat(text)
    return text


Token = Annotated[str, StringConstraints(pattern=TOKEN)]
Slug = Annotated[str, StringConstraints(pattern=SLUG, max_length=100)]
Name = Annotated[str, StringConstraints(pattern=NAME, max_length=200)]
Digest = Annotated[str, StringConstraints(pattern=DIGEST)]
Commit = Annotated[str, StringConstraints(pattern=COMMIT)]
Timestamp = Annotated[str, AfterValidator(_check_timestamp), Field(json_schema_extra={"format": "date-time"})]
Text50 = Annotated[str, StringConstraints(max_length=50)]
Text100 = Annotated[str, StringConstraints(max_length=100)]
Text200 = Annotated[str, StringConstraints(max_length=200)]
Text500 = Annotated[str, StringConstraints(max_length=500)]
Text1000 = Annotated[str, StringConstraints(max_length=1000)]
Text2000 = Annotated[str, StringConstraints(max_length=2000)]
Integer = Annotated[int, Field(ge=-MAX_INTEGER, le=MAX_INTEGER)]
Natural = Annotated[int, Field(ge=0, le=MAX_INTEGER)]
Count = Annotated[int, Field(gt=0, le=MAX_INTEGER)]
NonNegative = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Ratio = Annotated[float, Field(ge=0, le=1)]


class ArtifactReference(TypedDict):
    uri: Text2000
    digest: Digest


class Author(TypedDict, total=False):
    name: Text200
    github: Text100


class SourceReference(TypedDict):
    url: Text2000


class Metadata(TypedDict, total=False):
    name: Required[Name]
    title: Text200
    description: Text2000
    labels: dict[Token, Text200]
    authors: list[Author]
    sourceRefs: list[SourceReference]
