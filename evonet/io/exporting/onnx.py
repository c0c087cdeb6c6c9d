"""Export to ONNX, in float64."""

import json
from functools import partial, reduce
from typing import Any

import numpy as np

from evonet.core.kernels.program import Block
from evonet.core.network import Network
from evonet.core.scaling import Log, LogTarget, Scaling, Step, Transform, Warp
from evonet.ensemble.radial import RadialLayer
from evonet.estimators.predictor import Predictor
from evonet.estimators.results import Fit
from evonet.model import Model

_OPSET, _IR_VERSION = 19, 9  # the first whose Equal compares text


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
    mean = graph.outputs(model.predictor, graph.features(model))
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

    def outputs(self, predictor: Predictor, features: str) -> str:
        (fits, _, blend), shares = predictor, predictor.shares
        members = [self._network(fit, features) for fit in fits]
        value = self.add("Sum", *map(partial(self.add, "Mul"), members, shares, strict=False))
        if blend is None:
            return value
        value = self.add("Mul", value if fits[0].spreads else self.add("Log", value), blend.gains)
        if blend.radial:
            value = self.add("Add", value, self._radial(blend.radial, features))
        return value if fits[0].spreads else self._floored(self.add("Softmax", value), fits[0])

    def _radial(self, layer: RadialLayer, features: str) -> str:
        """Feature by feature, so that no tensor is larger than rows × units."""
        inputs, caps = layer.distance.inputs, layer.distance.caps
        scaled, total = self._scaled(inputs, features), self._constant(1.0)
        for index, centres in enumerate(inputs.apply(layer.centres).T):
            gaps = self.add("Sub", self.add("Gather", scaled, [index], axis=1), centres)
            total = self.add("Add", total, self.add("Min", self.add("Abs", gaps), caps[index]))
        sums = self.add("MatMul", self.add("Div", 1.0, total), layer.weights)
        return self.add("Add", sums, layer.biases)

    def _floored(self, chances: str, fit: Fit) -> str:
        chances = self.add("Max", chances, fit.least_probability)
        return self.add("Div", chances, self.add("ReduceSum", chances, [1]))

    def _network(self, fit: Fit, features: str) -> str:
        network = fit.network.compact
        structure, targets = network.structure, network.targets
        # One column for each node so far. The bias takes its shape from the features.
        first = self.add("Gather", features, [0], axis=1)
        nodes = self.add("Add", self.add("Mul", first, 0.0), 1.0)
        if structure.n_inputs:
            nodes = self.add("Concat", nodes, self._scaled(network.inputs, features), axis=1)
        for block in structure.blocks:
            nodes = self.add("Concat", nodes, self._block(network, block, nodes), axis=1)
        value = self.add(
            "Gather", nodes, np.arange(structure.first_output, structure.n_nodes), axis=1
        )
        value = self._activate(network.output_activation, value)
        if not fit.spreads:
            if structure.n_outputs == 1:
                value = self.add("Concat", self.add("Sub", 1.0, value), value, axis=1)
            return self._floored(value, fit)
        value = self.add("Add", self.add("Mul", value, targets.scale), targets.centre)
        logged, ceilings = _vectors(targets, LogTarget(0.0))
        if logged.any():
            undone = self.add("Exp", self.add("Min", value, ceilings))
            value = self.add("Where", logged, undone, value)
        warped, origins, widths, reaches, gains = _vectors(targets, Warp(0.0, 1.0, 1.0))
        if warped.any():
            inside = self.add("Min", self.add("Max", value, -reaches), reaches)
            twice_sinh = self.add(
                "Sub", self.add("Exp", inside), self.add("Exp", self.add("Neg", inside))
            )
            beyond = self.add("Mul", self.add("Sub", value, inside), 2 * np.cosh(reaches))
            undone = self.add("Mul", self.add("Add", twice_sinh, beyond), gains * widths / 2)
            undone = self.add("Add", undone, origins)
            value = self.add("Where", warped, undone, value)
        return value

    def _scaled(self, inputs: Scaling, features: str) -> str:
        value = raw = self.add("Gather", features, inputs.columns, axis=1)
        warped, origins, widths, *_ = _vectors(inputs, Warp(0.0, 1.0, 1.0))
        if warped.any():
            ratio = self.add("Div", self.add("Sub", raw, origins), widths)
            value = self.add("Where", warped, self._asinh(ratio), value)
        logged, floors = _vectors(inputs, Log(1.0))
        if logged.any():
            value = self.add("Where", logged, self.add("Log", self.add("Max", raw, floors)), value)
        stepped, thresholds = _vectors(inputs, Step(0.0))
        if stepped.any():
            steps = self.add("Where", self.add("Greater", raw, thresholds), 1.0, 0.0)
            value = self.add("Where", stepped, steps, value)
        return self.add("Div", self.add("Sub", value, inputs.centre), inputs.scale)

    def _block(self, network: Network, block: Block, nodes: str) -> str:
        first = block.node - network.structure.first_unit
        kind = network.structure.units[first].kind
        if kind == "product":
            factors = [self.add("Gather", nodes, [source], axis=1) for source in block.sources]
            value = reduce(partial(self.add, "Mul"), factors)
        else:
            sources = self.add("Gather", nodes, list(block.sources), axis=1)
            value = self.add("MatMul", sources, network.matrix(block))
        if first in network.limits:
            low, high = np.array([network.limits[first + j] for j in range(block.size)]).T
            value = self.add("Min", self.add("Max", value, low), high)
        return value if kind == "product" else self._activate(kind, value)

    def _activate(self, kind: str, value: str) -> str:
        if kind == "logistic":
            return self.add("Div", 1.0, self.add("Add", 1.0, self._decay(value)))
        if kind == "softplus":
            tail = self.add("Log", self.add("Add", 1.0, self._decay(self.add("Abs", value))))
            return self.add("Add", self.add("Relu", value), tail)
        if kind in ("square", "gaussian"):
            square = self.add("Mul", value, value)
            return square if kind == "square" else self._decay(square)
        return self.add(kind.capitalize(), value)

    def _decay(self, value: str) -> str:
        return self.add("Exp", self.add("Neg", value))

    def _asinh(self, value: str) -> str:
        """Runtimes have Asinh and Sinh in float32 alone."""
        root = self.add("Sqrt", self.add("Add", self.add("Mul", value, value), 1.0))
        size = self.add("Log", self.add("Add", self.add("Abs", value), root))
        return self.add("Mul", self.add("Sign", value), size)

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(value), name))
        return name


def _vectors(scaling: Scaling, stand_in: Transform | LogTarget) -> list[np.ndarray]:
    """Whether each column has a transform of the stand-in's kind, then each of its fields."""
    transforms = [scaling.transforms.get(j) for j in range(len(scaling.centre))]
    chosen = [type(transform) is type(stand_in) for transform in transforms]
    fields = [own if wanted else stand_in for own, wanted in zip(transforms, chosen, strict=True)]
    return [np.array(chosen), *np.array(fields).T]
