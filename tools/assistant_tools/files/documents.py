"""The text of PDF and Word documents and of workbooks."""

import csv
import io
import re
import threading
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime, time
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from assistant_core.errors import ToolError

if TYPE_CHECKING:
    from docx.document import Document
    from docx.table import _Cell
    from python_calamine import CalamineSheet

Place = tuple[int, int]  # a cell's row and column
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LARGEST_MB = 200
LARGEST_UNPACKED_MB = 1000

UNCALCULATED = "Some formulas have no saved result, so their cells are empty. Open and save the workbook to fill them."

_NO_RESULT = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_HAS_COMMA = re.compile(r"\W*\d[\d. ]*,\d\d?\D{0,5}").fullmatch
_pdfium = threading.Lock()  # the library is not safe to use from two threads


def pdf_text(data: bytes) -> str:
    """Every page under its number. Raises `ToolError` for a damaged, locked or scanned PDF."""
    import pypdfium2

    try:
        with _pdfium, pypdfium2.PdfDocument(data) as document:
            pages = []
            for page in document:
                pages.append(page.get_textpage().get_text_bounded().replace("\r\n", "\n").replace("\x02", "-").strip())
                page.close()
    except pypdfium2.PdfiumError as error:
        raise ToolError(f"The PDF is damaged or needs a password: {error}") from None
    if not any(pages):
        raise ToolError("The PDF has no text. It is probably a scan, which needs OCR first.")
    return "\n\n".join(f"[Page {number}]\n{text or '(no text)'}" for number, text in enumerate(pages, 1))


def docx_text(data: bytes) -> str:
    """Headers, paragraphs, tables and footers in order, as Markdown."""
    import docx

    _check_unpacked_size(data)
    try:
        document = docx.Document(io.BytesIO(data))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        raise ToolError("The document is damaged, needs a password, or is not .docx. Save it again as .docx.") from None
    # python-docx passes over what is inside tracked insertions, content controls and fields, so unwrap those.
    for wrapper in document.element.xpath("//w:ins | //w:moveTo | //w:sdt | //w:sdtContent | //w:fldSimple"):
        for child in list(wrapper):
            wrapper.addprevious(child)
    headers = dict.fromkeys(p.text for section in document.sections for p in section.header.paragraphs)
    footers = dict.fromkeys(p.text for section in document.sections for p in section.footer.paragraphs)
    marks = {style.style_id: _mark(style.name or "") for style in document.styles}  # `paragraph.style` is slow
    return "\n".join(filter(None, [*headers, *_blocks(document, marks), *footers]))


def _mark(style: str) -> str:
    kind, _, level = style.partition(" ")
    return "#" * int(level) + " " if kind == "Heading" and level.isdigit() else "- " if kind == "List" else ""


def _blocks(container: "Document | _Cell", marks: dict[str, str]) -> Iterator[str]:
    from docx.table import Table

    for block in container.iter_inner_content():
        if isinstance(block, Table):
            for row in block.rows:
                yield "| " + " | ".join(" ".join(_blocks(cell, marks)) for cell in row.cells) + " |"
        elif text := block.text:
            yield marks.get(block.paragraph_format.element.style, "") + text


def workbook_text(data: bytes) -> str:
    """Every sheet under its name, as CSV."""
    text = io.StringIO()
    for name, rows in sheets(data):
        text.write(f"[Sheet {name}]\n")
        csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue() + f"[{UNCALCULATED}]\n" * has_uncalculated(data)


def sheets(data: bytes) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """The name and rows of each sheet that is not empty. Formulas give their last saved value."""
    from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

    _check_unpacked_size(data)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in workbook.sheet_names:
            try:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
                merged = sheet.merged_cell_ranges
            except MergedCellsNotSupported:  # OpenDocument
                sheet, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []
            if sheet.height:
                yield name, _rows(sheet, merged)
    except CalamineError as error:
        advice = "It may be damaged, need a password, or have stray cells far from the rest. Save it again, or as CSV."
        raise ToolError(f"Cannot read the workbook: {error}. {advice}") from None


def has_uncalculated(data: bytes) -> bool:
    """Whether a workbook has formulas with no saved result, as one that a script wrote does."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return False
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = (name for name in archive.namelist() if name.startswith("xl/worksheets/sheet"))
    return any(_NO_RESULT.search(part) for part in map(archive.read, parts) if b"</f>" in part)


def _rows(sheet: "CalamineSheet", merged: list[tuple[Place, Place]]) -> Iterator[list[str]]:
    """A date or label that is merged down over several rows belongs to each of them. An amount counts once."""
    left = sheet.start[1] if sheet.start else 0
    continued: dict[int, list[int]] = {}
    for (top, column), (bottom, last_column) in merged:
        for number in range(top + 1, min(bottom, sheet.total_height) + 1) if column == last_column >= left else ():
            continued.setdefault(number, []).append(column - left)
    above: list[Any] = []
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    head = list(islice(rows, 100))
    with_commas = {at for row in head for at, cell in enumerate(row) if isinstance(cell, str) and _HAS_COMMA(cell)}
    for number, row in enumerate(chain(head, rows)):
        for at in continued.get(number, ()):
            if at < len(above) and not isinstance(above[at], int | float):
                row[at] = above[at]
        above = row
        if with_commas:
            row = [_beside_commas(c, at in with_commas) if isinstance(c, float) else c for at, c in enumerate(row)]
        yield list(map(_cell_text, row))


def _beside_commas(number: float, is_among_them: bool) -> str:
    """A stored number, in a sheet where others are text with a decimal comma, so that 1.234 would read as 1234."""
    text = re.sub(r"\.\d{3}$", r"\g<0>0", _cell_text(number))
    return text.replace(".", ",") if is_among_them else text


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        # Fifteen digits are what a spreadsheet shows; the rest is binary noise.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(getattr(cell, "value", cell))  # an error cell holds its text, such as #DIV/0!


def _check_unpacked_size(data: bytes) -> None:
    try:
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
    except zipfile.BadZipFile:
        return
    if size > LARGEST_UNPACKED_MB << 20:
        raise ToolError(f"The file unpacks to over {LARGEST_UNPACKED_MB} MB. Export the part you need as text or CSV.")


READERS: dict[str, Callable[[bytes], str]] = {".pdf": pdf_text, ".docx": docx_text}
READERS |= dict.fromkeys(WORKBOOKS, workbook_text)
