"""How a file is read: the keys under `dataset` in a spec, and the keywords of `read_table`."""

import codecs
import json
import re
from collections.abc import Mapping
from typing import Any

from attrs import evolve, fields_dict, frozen

from ftree.data.table import FileLayout, Notation
from ftree.errors import FtreeError
from ftree.options import redeclare_option
from ftree.rules import NAMES, TEXT, Rule, choice, list_of, option, whole


def _is_encoding(value: Any) -> bool:
    try:
        return isinstance(codecs.decode(b"", value), str)
    except LookupError, TypeError, ValueError:
        return False


_ENCODING = Rule("an encoding such as cp1252 or utf-16", TEXT.schema, _is_encoding)
_SEPARATOR = Rule(
    'one character, such as ";" or "\\t"',
    {"type": "string", "minLength": 1, "maxLength": 1},
    lambda value: isinstance(value, str) and len(value.encode()) == 1 and value not in '"\r\n',
)
_DECIMAL = evolve(choice(".", ","), wording='"." or ","')


@frozen(kw_only=True)
class ReadOptions:
    """How a file is read."""

    drop: tuple[str, ...] = option(NAMES, (), help="Columns to leave out.")
    types: Mapping[str, Any] | None = redeclare_option("types")
    missing: tuple[str, ...] | Mapping[str, tuple[str, ...]] | None = redeclare_option("missing")
    columns: tuple[str, ...] | None = option(
        NAMES, None, help="The column names, for a file with no header."
    )
    sheet: str | int | None = option(
        TEXT | whole(1), None, help="An Excel sheet's name or number. The first visible if not set."
    )
    encoding: str = option(_ENCODING, "utf-8", help="The encoding of a text file.")
    separator: str | None = option(
        _SEPARATOR, None, help="The character between the cells. Inferred if not set."
    )
    quoting: str | None = option(
        choice("double", "backslash", "none"),
        None,
        help="How quotes are escaped, or none if they are ordinary text. Inferred if not set.",
    )
    decimal: str | None = option(
        _DECIMAL, None, help="The decimal mark. Inferred from the numbers if not set."
    )
    date_order: str | None = option(
        choice("dmy", "mdy", "ymd"), None, help="How to read 03/04/24. Inferred if not set."
    )
    century_start: int | None = option(
        whole(1000, 9900),
        None,
        help="Two-digit years are this year or one of the next 99. 1969 if not set.",
    )
    similar_levels: str | None = redeclare_option("similar_levels")
    skip_lines: tuple[int, ...] = option(
        list_of(whole(1), "a list of line numbers"), (), help="Lines to leave out, counted from 1."
    )
    ragged: str | None = option(
        choice("skip", "pad"),
        None,
        help="Leave out rows with too few or too many cells, or end short ones with blanks.",
    )
    totals: str | None = option(
        choice("skip", "keep"), None, help="What to do with a last row that looks like totals."
    )

    @property
    def file_layout(self) -> FileLayout:
        encoding = (
            None if self.encoding == fields_dict(ReadOptions)["encoding"].default else self.encoding
        )
        # If `columns` replaced a header, they alone would make a later file's header a data row.
        columns = None if 1 in self.skip_lines else self.columns
        return FileLayout(encoding, self.separator, columns, self.sheet, self.quoting)

    def notation(self, name: str) -> Notation:
        """What these options say of how one column is written."""
        missing = self.missing.get(name) if isinstance(self.missing, Mapping) else self.missing
        return Notation(
            missing,
            self.decimal,
            self.date_order,
            self.century_start,
            similar_levels=self.similar_levels,
        )


class UnclearFileError(FtreeError):
    """A file can't be read as it is, and the message names the option that settles it."""


def with_keywords(message: str) -> str:
    """A message that names keys of a spec, with the keywords of `read_table` that they match."""
    keys = dict.fromkeys(re.findall(r"\bdataset\.(\w+)", message))
    keywords = ", ".join(f"{key}=" for key in keys if key in fields_dict(ReadOptions))
    return f"{message} (In read_table: {keywords})" if keywords else message


def setting(key: str, value: Any) -> str:
    """An option and a value, as a message names them."""
    return f"dataset.{key}: {json.dumps(value, ensure_ascii=False)}"
