"""Export to ONNX, in float64."""

import json
from functools import cache
from typing import Any

import numpy as np

from evonet.core.expression import Expression, absolute, log
from evonet.io.exporting.formula import expressions
from evonet.model import Model

_OPSET, _IR_VERSION = 19, 9  # the first whose Equal compares text
_OPERATORS = {"subtract": "Sub", "multiply": "Mul", "divide": "Div"}  # the others are capitalised


def to_onnx(model: Model) -> bytes:
    """Numeric inputs are the tensor ``inputs``, and any categories the tensor ``categories``.

    The outputs are ``prediction`` and, for a classifier, ``probabilities``.
    """
    try:
        import onnx
    except ImportError as error:
        raise ImportError("Export to ONNX needs the onnx package: pip install onnx") from error
    graph, helper, types = _Graph(onnx, model), onnx.helper, onnx.TensorProto
    port = helper.make_tensor_value_info
    numbers = [item.name for item in model.inputs if not item.levels]
    texts = [item.name for item in model.inputs if item.levels]
    tensors = [("inputs", types.DOUBLE, numbers), ("categories", types.STRING, texts)]
    inputs = [port(name, kind, ["rows", len(names)]) for name, kind, names in tensors if names]

    name = "probabilities" if model.classes else "prediction"
    graph.add("Concat", *expressions(model), axis=1, name=name)
    outputs = [port(name, types.DOUBLE, ["rows", len(model.output_names)])]
    if model.classes:
        classes = np.array(model.classes, object if isinstance(model.classes[0], str) else None)
        likeliest = graph.add("ArgMax", "probabilities", axis=1, keepdims=0)
        graph.add("Gather", classes, likeliest, name="prediction")
        kind = helper.np_dtype_to_tensor_dtype(classes.dtype)
        outputs.insert(0, port("prediction", kind, ["rows"]))

    result = helper.make_model(
        helper.make_graph(graph.nodes, "evonet", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="evonet",
    )
    names = {"inputs": numbers, "categories": texts, "outputs": model.output_names}
    helper.set_model_props(result, {key: json.dumps(value) for key, value in names.items()})
    return result.SerializeToString()


class _Graph:
    """Values are named by strings, and have a line for each row. Other arguments are constants."""

    def __init__(self, onnx: Any, model: Model) -> None:
        self.onnx, self.inputs = onnx, model.inputs
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.value, self.columns = cache(self._value), cache(self._columns)
        n_rows = self.add("Shape", "categories" if model.inputs[0].levels else "inputs", end=1)
        self.column_shape = self.add("Concat", n_rows, [1], axis=0)

    def add(self, operator: str, *arguments: Any, name: str = "", **attributes: Any) -> str:
        names = [self._name(argument) for argument in arguments]
        name = name or f"value{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, names, [name], **attributes))
        return name

    def _columns(self, values: tuple[Expression, ...]) -> str:
        return self.add("Concat", *values, axis=1)

    def _value(self, node: Expression) -> str:
        match node.operation, node.arguments:
            case "input", [index] if self.inputs[index].fill is None:
                return self._raw(index)
            case "input", [index]:
                item = self.inputs[index]
                fill = np.array([item.fill], object if item.levels else float)
                return self.add("Where", self._is_missing(index), fill, self._raw(index))
            case "missing", [index]:
                return self._number(self._is_missing(index))
            case "level", [value, index, level]:
                text = np.array([self.inputs[index].levels[level]], object)
                return self._number(self.add("Equal", value, text))
            case "linear", [bias, _]:
                return self.add("Expand", float(bias), self.column_shape)
            case "linear", [bias, weights, *values]:
                sums = self.add("MatMul", self.columns(tuple(values)), np.array(weights)[:, None])
                return self.add("Add", sums, float(bias))
            case "dot", [array, weights]:
                return self.add("MatMul", array, weights[:, None])
            case "sum", [first, *rest]:
                total = self._name(first)
                for term in rest:  # in turn, so that only two of them are held at once
                    total = self.add("Add", total, term)
                return total
            case "asinh", [x]:  # runtimes have it in float32 alone
                size = log(absolute(x) + Expression("sqrt", (x * x + 1,)))
                return self.add("Mul", self.add("Sign", x), size)
        parts = [a if isinstance(a, Expression) else np.float64(a) for a in node.arguments]
        if node.operation == "above":
            return self._number(self.add("Greater", *parts))
        return self.add(_OPERATORS.get(node.operation, node.operation.capitalize()), *parts)

    def _raw(self, index: int) -> str:
        text = bool(self.inputs[index].levels)
        place = sum(bool(item.levels) == text for item in self.inputs[:index])
        return self.add("Gather", "categories" if text else "inputs", [place], axis=1)

    def _is_missing(self, index: int) -> str:
        if self.inputs[index].levels:
            return self.add("Equal", self._raw(index), np.array([""], object))
        return self.add("IsNaN", self._raw(index))

    def _number(self, condition: str) -> str:
        return self.add("Cast", condition, to=self.onnx.TensorProto.DOUBLE)

    def _name(self, argument: Any) -> str:
        if isinstance(argument, str):
            return argument
        if isinstance(argument, Expression):
            return self.value(argument)
        name = f"constant{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(argument), name))
        return name
