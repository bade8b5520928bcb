"""Finding the reader for each file."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from catalog.manifests.bundle import Bundle, Outcome, Problem
from catalog.manifests.errors import InputError, quoted
from catalog.readers import liger, records
from catalog.readers.common.files import InputFile
from catalog.readers.common.hints import Hints
from catalog.readers.kernelbench import checkout
from catalog.readers.tools import json_formats, text_formats


class Reader(Protocol):
    NAME: str

    def recognizes(self, file: InputFile) -> bool: ...
    def read(self, file: InputFile, hints: Hints) -> Bundle: ...


# Formats with distinctive markers come first, and the loosest last.
READERS: list[Reader] = [records, *json_formats.READERS, liger, *text_formats.READERS]
# In a folder, an unknown file with one of these endings was probably meant as a result. Others are passed over.
_DATA_SUFFIXES = {".json", ".jsonl", ".yaml", ".yml", ".csv", ".tsv", ".gz", ".zst", ".xlsx"}


@dataclass
class Input:
    """One thing that was handed in: a file, or the files of a folder."""

    name: str
    files: list[InputFile]
    folder: Path | None = None

    @classmethod
    def from_path(cls, path: Path) -> "Input":
        if not path.is_dir():
            return cls.from_file(InputFile.from_path(path))
        files = [InputFile.from_path(file, file.as_posix()) for file in _files_under(path)]
        return cls(str(path), checkout.files_of(files) or files, path)

    @classmethod
    def from_file(cls, file: InputFile) -> "Input":
        return cls(file.name, [file])


def read(inputs: Iterable[Input], hints: Hints) -> Bundle:
    for given in inputs:
        found_anything = False
        try:
            for entry in _read_input(given, hints):
                found_anything = True
                yield entry
            if not found_anything:
                raise InputError("no results were found here; check that this is the right file or folder")
        except InputError as error:
            yield Problem.of(error, given.name, Outcome.UNREAD)


def _read_input(given: Input, hints: Hints) -> Bundle:
    if checkout.files_of(given.files):
        yield from checkout.read(given.files, hints, given.folder)
        return
    for file in given.files:
        try:
            if reader := next((reader for reader in READERS if reader.recognizes(file)), None):
                yield from reader.read(file, hints)
            elif file.name == given.name or file.path.suffix.lower() in _DATA_SUFFIXES:
                raise InputError(_unknown_format(file))
        except InputError as error:
            yield Problem.of(error, file.name, Outcome.UNREAD)


def _unknown_format(file: InputFile) -> str:
    start = file.head.strip()
    if not start:
        return "this file is empty; save it again"
    looks_like = "binary data" if "\0" in start else f"text that begins {quoted(start.splitlines()[0])}"
    names = ", ".join([checkout.NAME, *(reader.NAME for reader in READERS)])
    return f"this looks like {looks_like}, which is no format that we read; give one of these: {names}"


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if path.is_file())
