"""The index that pandas stores in a Parquet file's metadata, carried over to the labels."""

import json
from typing import Any

import numpy as np
import pyarrow as pa


def index_columns(schema: pa.Schema) -> list[str]:
    """The columns that hold the index. A consecutive one has none: it is stored as a range."""
    return [level for level in _levels(schema) if isinstance(level, str)]


def keep_with_index(table: pa.Table, kept: list[str], first_row: int, n_file_rows: int) -> pa.Table:
    """The `kept` columns and the index of `table`, which starts at this row of its file."""
    pandas = table.schema.pandas_metadata
    index = index_columns(table.schema)
    described = pandas["columns"] if pandas else []
    for level in _levels(table.schema):
        if isinstance(level, str):
            continue
        values = range(level["start"], level["stop"], level["step"])
        # A range cannot span files. One of another length is that of a frame that was split up.
        if len(values) == n_file_rows:
            name = level["name"]
            field = "__index_level_0__" if name in (None, *table.column_names) else str(name)
            values = values[first_row : first_row + len(table)]
            table = table.append_column(field, [np.arange(values.start, values.stop, values.step)])
            index.append(field)
            types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
            described.append({"name": name, "field_name": field, **types})
    if missing := [name for name in kept if name not in table.column_names]:
        raise ValueError(f"columns are missing: {', '.join(map(repr, missing))}")
    names = list(dict.fromkeys([*kept, *index]))
    table = table.select(names)
    if not pandas:
        return table.replace_schema_metadata()  # what other writers put there names other columns
    described = [column for column in described if column["field_name"] in names]
    pandas |= {"columns": described, "index_columns": index, "column_indexes": []}
    return table.replace_schema_metadata({"pandas": json.dumps(pandas)})


def _levels(schema: pa.Schema) -> list[Any]:
    return list((schema.pandas_metadata or {}).get("index_columns", ()))
