import numpy as np
import pytest

from ftree.data.read import read_table


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    return lambda content, **options: read_table(write(content), **options)


@pytest.fixture
def read_cells(read):
    """Read these cells as the column `x`, beside a column of text."""

    def read_cells(cells, separator=",", **options):
        rows = "".join(f'"{cell}"{separator}k\n' for cell in cells)
        return read(f"x{separator}other\n{rows}", **options)

    return read_cells


@pytest.fixture
def values():
    """A column as a list of Python values."""

    def values(table, name="x"):
        column = table.column(name)
        if column.feature.has_levels:
            levels = (*column.feature.levels, "unseen", None)
            return [levels[code] for code in column.values]
        is_number = column.feature.kind == "number"
        convert = (lambda value: value) if is_number else column.feature.decode_number
        return [None if np.isnan(value) else convert(value) for value in column.values.tolist()]

    return values


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("ftree.data.formats.text.BLOCK_BYTES", 64)
