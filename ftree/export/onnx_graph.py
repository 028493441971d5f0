"""An ONNX graph under construction. It names the values in between, so that callers need not."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ftree.data.table import Array
from ftree.errors import FtreeError

try:
    from onnx import ModelProto as ModelProto
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise FtreeError(
        'Exporting to ONNX needs the onnx package. In ftree\'s folder, run: pip install ".[onnx]"'
    ) from error

DOUBLE, INT64, STRING = TensorProto.DOUBLE, TensorProto.INT64, TensorProto.STRING
_OPSETS = {"": 17, "ai.onnx.ml": 4}


class Graph:
    """Inputs and outputs may take the `reserved` names. Their first axis is the rows."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self.reserved = set(reserved)
        self._count = 0
        self._parts: dict[str, list[Any]] = {
            part: [] for part in ("nodes", "inputs", "outputs", "initializer")
        }

    def input(self, name: str, kind: int, meaning: str) -> str:
        self.reserved.add(name)
        self._parts["inputs"].append(helper.make_tensor_value_info(name, kind, ["rows"], meaning))
        return name

    def output(self, name: str, value: str, kind: int, *shape: int) -> None:
        self._parts["nodes"].append(helper.make_node("Identity", [value], [name]))
        self._parts["outputs"].append(helper.make_tensor_value_info(name, kind, ["rows", *shape]))

    def op(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Add a node, and name its result. Arrays become constants."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        attributes = {
            key: numpy_helper.from_array(each) if isinstance(each, np.ndarray) else each
            for key, each in attributes.items()
        }
        result = self._new_name()
        self._parts["nodes"].append(helper.make_node(operator, names, [result], **attributes))
        return result

    def ml(self, operator: str, cells: str, **attributes: Any) -> str:
        return self.op(operator, cells, domain="ai.onnx.ml", **attributes)

    @staticmethod
    def type_of(array: Array) -> int:
        return helper.np_dtype_to_tensor_dtype(array.dtype)

    def model(self, version: str, facts: Mapping[str, str]) -> ModelProto:
        """The finished model, in the oldest file format that can hold its operators."""
        parts: dict[str, Any] = self._parts
        model = helper.make_model_gen_version(
            helper.make_graph(name="ftree", **parts),
            opset_imports=[helper.make_opsetid(*each) for each in _OPSETS.items()],
            producer_name="ftree",
            producer_version=version,
        )
        helper.set_model_props(model, dict(facts))
        return model

    def _constant(self, array: Array) -> str:
        name = self._new_name()
        self._parts["initializer"].append(numpy_helper.from_array(array, name))
        return name

    def _new_name(self) -> str:
        self._count += 1
        name = f"_{self._count}"
        return self._new_name() if name in self.reserved else name
