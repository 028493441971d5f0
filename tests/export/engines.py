"""Running exports for real. A row of results is its predictions, probabilities and leaf numbers."""

from datetime import datetime, time

import numpy as np
from attrs import frozen

import ftree
from ftree.data.table import to_microseconds
from tests.generated_trees import rows_of

SQL_TYPES = {str: "TEXT", bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE PRECISION"}


def flat(*parts):
    return [
        each
        for part in parts
        for each in (flat(*part) if isinstance(part, list | tuple) else [part])
    ]


def by_rows(*columns):
    return [flat(*row) for row in zip(*(each.tolist() for each in columns), strict=True)]


def run_ftree(model, data):
    rates = ftree.predict_proba(model, data) if model.classes else []
    rates = rates if isinstance(rates, list) else [rates]
    return by_rows(ftree.predict(model, data), *rates, ftree.apply(model, data))


def module_of(model):
    module = {}
    exec(ftree.to_python(model), module)
    return module


def run_python(model, data):
    module = module_of(model)
    names = ["predict", "predict_proba", "apply"] if model.classes else ["predict", "apply"]
    return [flat(*(module[name](row) for name in names)) for row in rows_of(data)]


def run_onnx(onnxruntime, model, data):
    import onnx

    graph = ftree.to_onnx(model)
    onnx.checker.check_model(graph, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    feed = {}
    for each in session.get_inputs():
        cells = data.get(each.name.rstrip("_"), [0] * len(rows_of(data)))
        if each.type == "tensor(string)":
            feed[each.name] = np.array(["" if x is None else str(x) for x in cells], object)
        else:
            numbers = [to_microseconds(x) if isinstance(x, datetime | time) else x for x in cells]
            feed[each.name] = np.array(numbers, np.float64)
    outputs = dict(
        zip([x.name for x in session.get_outputs()], session.run(None, feed), strict=True)
    )
    stems = ("prediction", "probabilities", "leaf")
    return by_rows(*(outputs[name] for stem in stems for name in outputs if name.startswith(stem)))


@frozen
class Database:
    dialect: str
    connection: object

    def ask(self, query):
        return [list(row) for row in self.connection.execute(query).fetchall()]

    def create(self, columns):
        self.connection.execute("DROP TABLE IF EXISTS data")
        self.connection.execute(f"CREATE TABLE data ({columns})")

    def load(self, model, data, column_type=None):
        columns = [
            '"' + each.name.replace('"', '""') + f'" {column_type or self.type_of(each)}'
            for each in model.features
        ]
        self.create(", ".join(["id INTEGER", *columns]))
        rows = list(
            zip(*([data[each.name] for each in model.features] or data.values()), strict=True)
        )
        rows = [[at, *row[: len(columns)]] for at, row in enumerate(rows)]
        marks = f"({', '.join(['%s' if self.dialect == 'postgres' else '?'] * len(rows[0]))})"
        cells = list(map(self.cell, flat(rows)))
        self.connection.execute(f"INSERT INTO data VALUES {', '.join([marks] * len(rows))}", cells)

    def cell(self, value):
        """As text where the driver would change it: DuckDB's turns NaN into NULL."""
        if isinstance(value, float) and self.dialect != "sqlite":
            return repr(value)
        return str(value) if isinstance(value, datetime | time) else value

    @staticmethod
    def type_of(feature):
        if feature.has_levels:
            return SQL_TYPES[type(feature.levels[0]) if feature.levels else str]
        return {"date": "TIMESTAMP", "time": "TIME"}.get(feature.kind, SQL_TYPES[float])

    def run(self, model, data, column_type=None):
        self.load(model, data, column_type)
        wanted = {"probabilities": bool(model.classes), "leaf": True, "keep": ["id"]}
        rows = self.ask(ftree.to_sql(model, dialect=self.dialect, **wanted))
        return [row[1:] for row in sorted(rows, key=lambda row: row[0])]
