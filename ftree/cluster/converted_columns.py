"""The columns of Python objects that `dask.dataframe.from_pandas` converted to text."""

from typing import Any

import pandas as pd
from dask.dataframe.dask_expr.io import FromPandas

_KINDS = {
    **{"date": "date", "datetime": "date", "time": "time"},
    **dict.fromkeys(("decimal", "integer", "floating", "mixed-integer-float"), "number"),
}


def infer_converted_types(frame: Any) -> dict[str, str]:
    """The entries of `types` that restore those columns, from the pandas frames in the graph."""
    text_columns = {key for key, dtype in frame.dtypes.items() if isinstance(dtype, pd.StringDtype)}
    types = {}
    for operation in frame.expr.find_operations(FromPandas):
        for key, values in pd.DataFrame(operation.frame._data).items():
            if key in text_columns and (kind := _KINDS.get(pd.api.types.infer_dtype(values))):
                types[str(key)] = kind
    return types
