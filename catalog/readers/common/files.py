"""A file as people really save it: perhaps compressed, in any common encoding, with any line ends."""

import codecs
import gzip
import hashlib
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

import zstandard

from catalog.manifests.errors import InputError

HEAD_CHARACTERS = 256 * 1024
_BLOCK_BYTES = 1024 * 1024
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("windows_1252_fallback", _as_windows_1252)


@dataclass
class InputFile:
    name: str
    open_stored: Callable[[], IO[bytes]]

    @classmethod
    def from_path(cls, path: Path, name: str = "") -> "InputFile":
        return cls(name or str(path), lambda: path.open("rb"))

    @classmethod
    def from_bytes(cls, name: str, content: bytes) -> "InputFile":
        return cls(name, lambda: io.BytesIO(content))

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    def digest(self) -> str:
        with self.open_stored() as stream:
            checksum = hashlib.sha256()
            while block := stream.read(_BLOCK_BYTES):
                checksum.update(block)
        return f"sha256:{checksum.hexdigest()}"

    def is_compressed(self) -> bool:
        with self.open_stored() as stream:
            return stream.read(4).startswith((_GZIP, _ZSTD))

    def blocks(self) -> Iterator[bytes]:
        """The content, decompressed."""
        try:
            with self.open_stored() as stream:
                magic = stream.read(4)
                stream.seek(0)
                if magic == _ZSTD:
                    yield from _zstd_blocks(stream)
                    return
                content: Any = gzip.GzipFile(fileobj=stream) if magic.startswith(_GZIP) else stream
                while block := content.read(_BLOCK_BYTES):
                    yield block
        except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, zstandard.ZstdError) as error:
            raise InputError(f"this compressed file is cut off or damaged ({error}); save or copy it again") from None
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror or error}); check its path and permissions") from None

    @cached_property
    def first_bytes(self) -> bytes:
        return self.open_bytes().read(512)

    def open_bytes(self) -> IO[bytes]:
        return io.BufferedReader(_BlockStream(self.blocks()))

    def open_text(self) -> IO[str]:
        encoding = _encoding(self.first_bytes)
        errors = "windows_1252_fallback" if encoding == "utf-8-sig" else "replace"
        return io.TextIOWrapper(self.open_bytes(), encoding, errors)

    @cached_property
    def head(self) -> str:
        """Enough of the text to recognise its format."""
        with self.open_text() as text:
            return text.read(HEAD_CHARACTERS)

    def text(self) -> str:
        with self.open_text() as text:
            return text.read()

    def lines(self) -> Iterator[str]:
        with self.open_text() as text:
            yield from text


def _encoding(start: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if start.startswith(mark):
            return encoding
    # UTF-16 without a mark: mostly ASCII text has a zero in every other byte.
    if start[1::2].count(0) > len(start) * 0.4 and 0 not in start[0::2]:
        return "utf-16-le"
    if start[0::2].count(0) > len(start) * 0.4 and 0 not in start[1::2]:
        return "utf-16-be"
    return "utf-8-sig"


def _zstd_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    # The library's stream reader takes a cut-off frame for a whole one, so frames are followed here.
    # Small inputs keep each output small even for a file made to expand enormously.
    frame = zstandard.ZstdDecompressor().decompressobj()
    pending = b""
    while pending := pending or stream.read(256):
        if frame.eof:
            frame = zstandard.ZstdDecompressor().decompressobj()
        if block := frame.decompress(pending):
            yield block
        pending = frame.unused_data if frame.eof else b""
    if not frame.eof:
        raise EOFError("it ends in the middle of a frame")


class _BlockStream(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
