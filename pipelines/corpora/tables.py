"""Tables as people save them: CSV with any usual separator, or xlsx, with titles and empty rows around the data."""

import csv
import io
import logging
import math
import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TypeVar
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from ...models.errors import InputError

log = logging.getLogger(__name__)

SEPARATORS = ",;\t|"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
UNREAD_SUFFIXES = (".xls", ".ods", ".numbers")
NOT_GIVEN = frozenset({"", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unknown"})
UNIT = re.compile(r"_?[(\[]?(?<=[_(\[])(?:years|yrs|y|hz|m/f|f/m)[)\]]?$")
# Put after the text, it ends up inside a cell only if a quote was left open and swallowed the rows below it.
END_OF_TEXT = "\x03"

Choice = TypeVar("Choice")
Grid = list[tuple[int, list[str]]]
"""The line number and cells of each row that is not empty."""


@dataclass(frozen=True, slots=True)
class Row:
    path: Path
    line: int
    cells: Mapping[str, str]
    """Every column that was asked for, trimmed. An optional one that the table lacks is empty."""

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    def has(self, column: str) -> bool:
        """Whether the cell holds a value, and not one of the ways of saying that there is none."""
        return self.cells[column].casefold() not in NOT_GIVEN

    def text(self, column: str) -> str:
        if not self.cells[column]:
            raise InputError(f"{self.place}: {column} is empty.")
        return self.cells[column]

    def number(self, column: str) -> float:
        """A finite number. A comma is a decimal comma."""
        text = unicodedata.normalize("NFKC", self.text(column))
        try:
            value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(column, "is not a number")
        return value

    def choice(self, column: str, spellings: Mapping[str, Choice], expected: str) -> Choice:
        """What the cell means, by `spellings`, whose keys are as `simplify` gives them."""
        spelling = simplify(re.sub(r"(?<=\d)[.,]0+$", "", self.text(column)))
        if spelling not in spellings:
            raise self.error(column, f"is not understood. Use {expected}")
        return spellings[spelling]

    def error(self, column: str, problem: str) -> InputError:
        return InputError(f"{self.place}: {column} {_quoted(self.cells[column])} {problem}.")


def simplify(name: str) -> str:
    """One spelling for `Source rate`, `source-rate` and `SOURCE_RATE`."""
    name = re.sub("['\N{RIGHT SINGLE QUOTATION MARK}]", "", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"(?:[\s_]|(?<=[\w\s])-)+", "_", name.strip().removesuffix("."))


def _quoted(value: str) -> str:
    """With any character that a terminal would hide or obey spelled out."""
    return f'"{value}"' if value.isprintable() else repr(value)


def read_table(path: Path, required_columns: Sequence[str], optional_columns: Sequence[str] = ()) -> list[Row]:
    """The rows under the first line that names every required column. Other columns are ignored."""
    nearest: list[str] = []
    grids = _grids(path)
    for grid in grids:
        for index, (line, cells) in enumerate(grid):
            header = _names(cells)
            found = [column for column in required_columns if column in header]
            if len(found) == len(required_columns):
                if _is_workbook(path) and any({*found} <= {*_names(row)} for sheet in grids for _, row in sheet):
                    log.warning("%s has such a table on several sheets, and only the first is read.", path)
                return _rows(path, line, header, grid[index + 1 :], [*required_columns, *optional_columns])
            nearest = max(nearest, found, key=len)
    missing = ", ".join(column for column in required_columns if column not in nearest)
    raise InputError(f"{path} has no column named {missing}. It needs a header with {', '.join(required_columns)}.")


def _names(header: list[str]) -> list[str]:
    return [UNIT.sub("", simplify(cell)) for cell in header]


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def _rows(path: Path, header_line: int, header: list[str], body: Grid, columns: Sequence[str]) -> list[Row]:
    if repeated := [column for column in columns if header.count(column) > 1]:
        raise InputError(f"{path}, line {header_line}: there is more than one column named {repeated[0]}.")
    for column, name in product(columns, header):
        if column not in header and name not in columns and column in re.split(r"[\W_]", name):
            log.warning("%s: the column %s is ignored. To have it read, name it %s.", path, _quoted(name), column)
    rows = []
    for line, cells in body:
        if cells[-1].endswith(END_OF_TEXT):
            raise InputError(f"{path}, line {line}: a quotation mark is opened and never closed.")
        if extra := next(filter(None, cells[len(header) :]), None):
            advice = "Quote any value that holds the separator"
            raise InputError(f"{path}, line {line}: {_quoted(extra)} is beyond the last column. {advice}.")
        # Tables that were joined end to end repeat their header.
        if _names(cells) != header:
            named = dict(zip(header, cells, strict=False))
            rows.append(Row(path, line, {column: named.get(column, "") for column in columns}))
    if not rows:
        raise InputError(f"{path} has no rows under its header.")
    return rows


def _grids(path: Path) -> Iterator[Grid]:
    """Each way to read the file: a workbook's sheets, or text under each separator."""
    if path.suffix.lower() in UNREAD_SUFFIXES:
        raise InputError(f"{path} is in a format that is not read. Save it as xlsx or as CSV UTF-8.")
    try:
        if _is_workbook(path):
            yield from _sheets(path)
        else:
            text = path.read_text(encoding="utf-8-sig")
            yield from (_split(path, text, separator) for separator in SEPARATORS)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8 or as xlsx.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror or error}).") from error


def _split(path: Path, text: str, separator: str) -> Grid:
    reader = csv.reader(io.StringIO(f"{text}\n{END_OF_TEXT}"), delimiter=separator, skipinitialspace=True)
    grid, line = [], 1
    try:
        for cells in reader:
            if any(trimmed := [cell.strip() for cell in cells]) and cells != [END_OF_TEXT]:
                grid.append((line, trimmed))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: not a readable table ({error}).") from error
    return grid


def _sheets(path: Path) -> Iterator[Grid]:
    import openpyxl

    try:
        # It warns of every style and extension that it would not write back.
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(path, data_only=True)
    except (BadZipFile, KeyError, ParseError, ValueError) as error:
        raise InputError(f"{path} is not a readable xlsx workbook ({error}).") from error
    for sheet in workbook.worksheets:
        rows = [["" if value is None else str(value).strip() for value in values] for values in sheet.values]
        # A cell merged down a column, such as a speaker's age, holds for each of its rows.
        for merged in sheet.merged_cells.ranges:
            for cells in rows[merged.min_row : merged.max_row]:
                cells[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
        yield [(line, cells) for line, cells in enumerate(rows, 1) if any(cells)]
