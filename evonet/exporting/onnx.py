"""Export to ONNX, in float64."""

import json
from typing import Any

import numpy as np

from evonet.estimators.classifier import LEAST_OUTPUT
from evonet.model import Model
from evonet.network.network import Network
from evonet.network.scaling import Scaling, Warp

_OPSET, _IR_VERSION = 19, 9  # the first whose Equal compares text
_OPERATORS = {"tanh": "Tanh", "relu": "Relu", "identity": "Identity", "softmax": "Softmax"}


def to_onnx(model: Model) -> bytes:
    """Numeric inputs are the tensor ``inputs``, and any categories the tensor ``categories``.

    The outputs are ``prediction`` and, for a classifier, ``probabilities``.
    """
    try:
        import onnx
    except ImportError as error:
        message = "Export to ONNX needs the onnx package: pip install onnx"
        raise ImportError(message) from error
    graph, types = _Graph(onnx), onnx.TensorProto
    features = graph.features(model)
    members = [graph.network(network, features, bool(model.classes)) for network in model.networks]
    mean = graph.add("Div", graph.add("Sum", *members), float(len(members)))
    width = len(model.output_names)
    if model.classes:
        classes = np.array(model.classes, object if isinstance(model.classes[0], str) else None)
        graph.add(
            "Gather", classes, graph.add("ArgMax", mean, axis=1, keepdims=0), name="prediction"
        )
        graph.add("Identity", mean, name="probabilities")
        kind = onnx.helper.np_dtype_to_tensor_dtype(classes.dtype)
        outputs = [("prediction", kind, ["rows"]), ("probabilities", types.DOUBLE, ["rows", width])]
    else:
        graph.add("Identity", mean, name="prediction")
        outputs = [("prediction", types.DOUBLE, ["rows", width])]
    numbers = [item.name for item in model.inputs if not item.levels]
    texts = [item.name for item in model.inputs if item.levels]
    tensors = [("inputs", types.DOUBLE, numbers), ("categories", types.STRING, texts)]
    inputs = [(name, kind, ["rows", len(columns)]) for name, kind, columns in tensors if columns]

    def ports(side: list[Any]) -> list[Any]:
        return [onnx.helper.make_tensor_value_info(*port) for port in side]

    result = onnx.helper.make_model(
        onnx.helper.make_graph(
            graph.nodes, "evonet", ports(inputs), ports(outputs), graph.constants
        ),
        opset_imports=[onnx.helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="evonet",
    )
    names = {"inputs": numbers, "categories": texts, "outputs": model.output_names}
    onnx.helper.set_model_props(result, {key: json.dumps(value) for key, value in names.items()})
    return result.SerializeToString()


class _Graph:
    """Values are named by strings; any other argument becomes a constant."""

    def __init__(self, onnx: Any) -> None:
        self.onnx = onnx
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *arguments: Any, name: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in arguments]
        name = name or f"value{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, names, [name], **attributes))
        return name

    def features(self, model: Model) -> str:
        if model.encoder is None:
            return "inputs"
        numbers = [item for item in model.inputs if not item.levels]
        texts = [item for item in model.inputs if item.levels]
        parts, order = [], {item.name: [i] for i, item in enumerate(numbers)}
        if numbers:
            fills = [item.fill for item in numbers]
            parts.append(self.add("Where", self.add("IsNaN", "inputs"), fills, "inputs"))
        for index, item in enumerate(texts):
            column = self.add("Gather", "categories", [index], axis=1)
            blank = self.add("Equal", column, np.array([""], object))
            column = self.add("Where", blank, np.array([item.fill], object), column)
            matches = self.add("Equal", column, np.array(item.levels, object))
            parts.append(self.add("Cast", matches, to=self.onnx.TensorProto.DOUBLE))
            start = sum(map(len, order.values()))
            order[item.name] = list(range(start, start + item.width))
        places = [place for item in model.inputs for place in order[item.name]]
        return self.add("Gather", self.add("Concat", *parts, axis=1), places, axis=1)

    def network(self, network: Network, value: str, classifies: bool) -> str:
        architecture, layers = network.architecture, network.layers
        inputs, targets = network.inputs, network.targets
        if inputs.warps:
            warped, origins, widths, *_ = _warp_vectors(inputs)
            ratio = self.add("Div", self.add("Sub", value, origins), widths)
            value = self.add("Where", warped, self._asinh(ratio), value)
        value = self.add("Div", self.add("Sub", value, inputs.centre), inputs.scale)
        value = self.add(
            "Add", self.add("MatMul", value, layers.input_weights), layers.hidden_biases
        )
        value = self._activate(architecture.activation, value)
        value = self.add(
            "Add", self.add("MatMul", value, layers.output_weights), layers.output_biases
        )
        value = self._activate(architecture.output_activation, value)
        if classifies:
            if architecture.n_outputs == 1:
                value = self.add("Concat", self.add("Sub", 1.0, value), value, axis=1)
            value = self.add("Max", value, LEAST_OUTPUT)
            return self.add("Div", value, self.add("ReduceSum", value, [1]))
        value = self.add("Add", self.add("Mul", value, targets.scale), targets.centre)
        if targets.warps:
            warped, origins, widths, reaches, gains = _warp_vectors(targets)
            inside = self.add("Min", self.add("Max", value, -reaches), reaches)
            twice_sinh = self.add(
                "Sub", self.add("Exp", inside), self.add("Exp", self.add("Neg", inside))
            )
            beyond = self.add("Mul", self.add("Sub", value, inside), 2 * np.cosh(reaches))
            undone = self.add("Mul", self.add("Add", twice_sinh, beyond), gains * widths / 2)
            undone = self.add("Add", undone, origins)
            value = self.add("Where", warped, undone, value)
        return value

    def _activate(self, activation: str, value: str) -> str:
        if activation == "logistic":
            return self.add(
                "Div", 1.0, self.add("Add", 1.0, self.add("Exp", self.add("Neg", value)))
            )
        return self.add(_OPERATORS[activation], value)

    def _asinh(self, value: str) -> str:
        """Runtimes have Asinh and Sinh in float32 alone."""
        root = self.add("Sqrt", self.add("Add", self.add("Mul", value, value), 1.0))
        size = self.add("Log", self.add("Add", self.add("Abs", value), root))
        return self.add("Mul", self.add("Sign", value), size)

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(value), name))
        return name


def _warp_vectors(scaling: Scaling) -> list[np.ndarray]:
    """Whether each column is warped, then each of ``Warp``'s fields."""
    columns = range(len(scaling.centre))
    fields = np.array([scaling.warps.get(j, Warp(0.0, 1.0, 1.0)) for j in columns]).T
    return [np.array([j in scaling.warps for j in columns]), *fields]
