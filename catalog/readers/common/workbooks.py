"""Excel workbooks, as one CSV text a sheet, so that every table reader reads them too."""

import copy
import csv
import gzip
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import date, time
from typing import IO, Any

from catalog.manifests.errors import InputError
from catalog.readers.common.files import InputFile
from catalog.readers.common.spellings import unambiguous

MAX_ROWS = 1_048_576
MAX_COLUMNS = 1000
MAX_CELLS = 20_000_000
MAX_PARTS = 2000
_MIB = 1024 * 1024
# Sheets are read a row at a time, but shared strings and styles are held whole, at many times their size.
MAX_HELD_BYTES = 16 * _MIB
_UNCALCULATED = re.compile(rb'<c r="(\w{2,10})"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def is_workbook(file: InputFile) -> bool:
    if not file.first_bytes.startswith(b"PK\x03\x04"):
        return False
    try:
        with file.open_stored() as stream, zipfile.ZipFile(stream) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        # A cut-off workbook has lost its list of parts, but still begins with the name of one.
        return file.first_bytes[30:].startswith((b"[Content_Types].xml", b"docProps/", b"_rels/", b"xl/"))


def sheets_of(file: InputFile, *, most_bytes: int | None) -> list[InputFile]:
    """The visible sheets that hold anything. `most_bytes` bounds both the unpacked workbook and its text."""
    # Imported here because it takes longer to load than most files take to read.
    import openpyxl

    try:
        with file.open_stored() as stream, warnings.catch_warnings(action="ignore"):
            _check_parts(stream, most_bytes)
            with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as book:
                return list(_sheets(file.name, book, most_bytes))
    except InputError:
        raise
    # The zip, XML and workbook libraries have no common error for damaged input.
    except Exception as error:
        raise InputError("this workbook is cut off or damaged; save it again as .xlsx, or as CSV") from error


def workbook_of(csv_text: str) -> bytes:
    import openpyxl
    from openpyxl.utils import get_column_letter

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Results", "A2"
    for row, record in enumerate(csv.reader(io.StringIO(csv_text)), 1):
        for column, text in enumerate(record, 1):
            # Text that begins with = would otherwise become a formula.
            sheet.cell(row, column, text).data_type = "s"
    for dimension in range(1, sheet.max_column + 1):
        sheet.column_dimensions[get_column_letter(dimension)].width = 16
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _too_large(most_bytes: int) -> InputError:
    return InputError(f"this workbook unpacks to more than {most_bytes / _MIB:.4g} MB; split it, or save it as CSV")


def _check_parts(stream: IO[bytes], most_bytes: int | None) -> None:
    with zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
        if most_bytes is not None and sum(part.file_size for part in parts) > most_bytes:
            raise _too_large(most_bytes)
        if len(parts) > MAX_PARTS:
            raise InputError(f"this workbook has more than {MAX_PARTS} parts; copy the results into a new one")
        held = 0
        for part in parts:
            is_sheet = part.filename.startswith("xl/worksheets/")
            held += 0 if is_sheet else part.file_size
            if most_bytes is not None and held > MAX_HELD_BYTES:
                raise InputError(
                    f"this workbook holds over {MAX_HELD_BYTES // _MIB} MB of text, styles and pictures; save it as CSV"
                )
            for block in _blocks(archive, part):
                if is_sheet and b"si>" in block and re.search(rb"</(\w{1,20}:)?si>", block):
                    raise zipfile.BadZipFile("shared strings are stored as a sheet")
                if is_sheet and len(block) == 4 * _MIB and b"row>" not in block and b"<row " not in block:
                    raise InputError("a row of this workbook holds over 4 MB; copy the results into a new one")
                if is_sheet and (formula := _UNCALCULATED.search(block)):
                    message = "this formula has no saved result; open the workbook in a spreadsheet and save it again"
                    raise InputError(message, f"cell {formula[1].decode()}")


def _blocks(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """A part that is longer than it claims is refused here, before anything unpacks it whole."""
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(part.filename)
    longer, size = copy.copy(part), 0
    longer.file_size += 1
    with archive.open(longer) as content:
        while block := content.read(4 * _MIB):
            size += len(block)
            yield block
    if size != part.file_size:
        raise zipfile.BadZipFile(part.filename)


def _sheets(name: str, book: Any, most_bytes: int | None) -> Iterator[InputFile]:
    size = cells = 0
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        # The stated dimensions are often wrong, and would pad every row to their width.
        sheet.reset_dimensions()
        packed, width = io.BytesIO(), 0
        with io.TextIOWrapper(gzip.GzipFile("", "wb", 1, packed, mtime=0), "utf-8", "replace", "") as text:
            writer = csv.writer(text, lineterminator="\n")
            for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
                cells += max(len(values), 1)
                record = [_text(value) for value in values[:MAX_COLUMNS]]
                if number > MAX_ROWS or cells > MAX_CELLS or any(v is not None for v in values[MAX_COLUMNS:]):
                    raise InputError(
                        f"this passes {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells; "
                        "copy the results into a new workbook",
                        f"sheet {sheet.title}",
                    )
                while record and not record[-1]:
                    record.pop()
                # A sheet omits a row's empty last cells, which in CSV would mean that it was cut off.
                width = max(width, len(record))
                size += writer.writerow(record and record + [""] * (width - len(record)))
                if most_bytes is not None and size > most_bytes:
                    raise _too_large(most_bytes)
        if width:
            yield InputFile.from_bytes(f"{name}, sheet {sheet.title}", packed.getvalue())


def _text(value: object) -> str:
    if isinstance(value, float):
        return unambiguous(value)
    if isinstance(value, date | time):
        return value.isoformat()
    # A line break within a cell would shift the numbers of the rows below.
    return "" if value is None else re.sub(r"[\r\n]+", " ", str(value))
