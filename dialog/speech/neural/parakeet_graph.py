"""Writes a Parakeet CTC model as an ONNX graph, one weight at a time.

Doing this by hand needs neither PyTorch nor the whole model in memory, and allows what an exporter does not:
8-bit inputs with a scale for each frame, which keeps the accuracy that one scale for all would lose, and
position terms that are worked out ahead of time.
"""

from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

MAX_FRAMES = 400  # of 80 ms
_PAGE = 4096

Array = NDArray[Any]


def write_graph(weights: list[Path], config: dict[str, Any], folder: Path) -> None:
    folder.mkdir()
    with (folder / "weights").open("wb") as data:
        graph = _Conformer(weights, config, data)
        scores = graph.build("features")
    inputs = [
        helper.make_tensor_value_info("features", TensorProto.FLOAT, [1, 1, "frames", config["num_mel_bins"]])
    ]
    outputs = [helper.make_tensor_value_info(scores, TensorProto.FLOAT, ["steps", "tokens"])]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "parakeet", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)],
        ir_version=9,
    )
    onnx.save(model, folder / "model.onnx")


class _Graph:
    def __init__(self, data: BinaryIO) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._data = data

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input is another operation's result, or else a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        name = f"constant{len(self.constants)}"
        if array.nbytes < _PAGE:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        self._data.write(bytes(-self._data.tell() % _PAGE))
        for key, where in {
            "location": "weights",
            "offset": self._data.tell(),
            "length": array.nbytes,
        }.items():
            tensor.external_data.add(key=key, value=str(where))
        self._data.write(array.tobytes())
        self.constants.append(tensor)
        return name

    def quantised(self, x: str) -> tuple[str, str]:
        """Bytes, and the scale of each row."""
        scale = self.op("Max", self.op("Mul", self.op("ReduceMax", self.op("Abs", x), [-1]), 1 / 127), 1e-8)
        return self.op("QuantizeLinear", self.op("Div", x, scale), 1.0, np.uint8(128)), scale

    def product(self, x: tuple[str, str], weight: Array, bias: Array) -> str:
        weight = weight.reshape(len(weight), -1)
        scales = np.maximum(np.abs(weight).max(axis=1) / 127, 1e-12)
        rounded = np.rint(weight / scales[:, None]).astype(np.int8).T
        raw = self.op(
            "MatMulIntegerToFloat", x[0], rounded, 1.0, scales, np.uint8(128), domain="com.microsoft"
        )
        return self.op("Add", self.op("Mul", raw, x[1]), bias)

    def swish(self, x: str) -> str:
        return self.op("QuickGelu", x, alpha=1.0, domain="com.microsoft")


class _Conformer(_Graph):
    """Values are frames by channels."""

    def __init__(self, weights: list[Path], config: dict[str, Any], data: BinaryIO) -> None:
        super().__init__(data)
        self._files = {
            key: file for file in weights for key in cast(Any, safe_open(file, "np")).offset_keys()
        }
        self._config, self._width, self._heads = config, config["hidden_size"], config["num_attention_heads"]

    def build(self, features: str) -> str:
        x = self._subsample(features)
        count = self.op("Gather", self.op("Shape", x), [0])
        first, last = self.op("Sub", [MAX_FRAMES], count), self.op("Add", [MAX_FRAMES - 1], count)
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layers.{number}"
            x = self.op("Add", x, self._feed_forward(x, layer, 1))
            x = self.op("Add", x, self._attention(x, layer, count, first, last))
            x = self.op("Add", x, self._convolution(x, layer))
            x = self._norm(self.op("Add", x, self._feed_forward(x, layer, 2)), f"{layer}.norm_out")
        weight, bias = self._layer("ctc_head")
        return self.op("LogSoftmax", self.op("Gemm", x, weight[:, :, 0], bias, transB=1), axis=-1)

    def _tensor(self, name: str) -> Array:
        # Opened anew each time, so that the pages already read do not stay mapped.
        with safe_open(self._files[name], "np") as file:
            return np.asarray(file.get_tensor(name), np.float32)

    def _layer(self, name: str, factor: Any = 1.0) -> tuple[Array, Array]:
        weight = self._tensor(f"{name}.weight")
        bias = (
            self._tensor(f"{name}.bias")
            if f"{name}.bias" in self._files
            else np.zeros(len(weight), np.float32)
        )
        return weight * factor, bias * factor

    def _norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self._layer(name), axis=-1)

    def _subsample(self, x: str) -> str:
        name, channels = "encoder.subsampling", self._config["subsampling_conv_channels"]
        halving = {"strides": [2, 2], "pads": [self._config["subsampling_conv_kernel_size"] // 2] * 4}
        x = self.op("Relu", self.op("Conv", x, *self._layer(f"{name}.layers.0"), **halving))
        for stage in range(1, int(np.log2(self._config["subsampling_factor"]))):
            x = self.op("Conv", x, *self._layer(f"{name}.layers.{3 * stage - 1}"), group=channels, **halving)
            x = self.op("Relu", self.op("Conv", x, *self._layer(f"{name}.layers.{3 * stage}")))
        x = self.op("Flatten", self.op("Transpose", x, perm=[0, 2, 1, 3]), axis=2)
        factor = self._width**0.5 if self._config["scale_input"] else 1.0
        return self.op("Gemm", x, *self._layer(f"{name}.linear", factor), transB=1)

    def _feed_forward(self, x: str, layer: str, number: int) -> str:
        name, x = f"{layer}.feed_forward{number}", self._norm(x, f"{layer}.norm_feed_forward{number}")
        x = self.swish(self.product(self.quantised(x), *self._layer(f"{name}.linear1")))
        return self.product(self.quantised(x), *self._layer(f"{name}.linear2", 0.5))

    def _attention(self, x: str, layer: str, count: str, first: str, last: str) -> str:
        name, heads, size = f"{layer}.self_attn", self._heads, self._width // self._heads
        inputs = self.quantised(self._norm(x, f"{layer}.norm_self_att"))

        def by_head(part: str, order: list[int], factor: float = 1.0) -> str:
            projected = self.product(inputs, *self._layer(f"{name}.{part}_proj", factor))
            return self.op("Transpose", self.op("Reshape", projected, [-1, heads, size]), perm=order)

        query = by_head("q", [1, 0, 2], size**-0.5)
        with_u, with_v = (
            self.op("Add", query, self._tensor(f"{name}.bias_{b}")[:, None] * size**-0.5) for b in "uv"
        )
        content = self.op("MatMul", with_u, by_head("k", [1, 2, 0]))
        positions = self.op("Slice", self._positions(name), first, last, [1])
        distance = self.op("MatMul", with_v, self.op("Transpose", positions, perm=[0, 2, 1]))
        weights = self.op("Softmax", self.op("Add", content, self._shifted(distance, count)), axis=-1)
        mixed = self.op("Transpose", self.op("MatMul", weights, by_head("v", [1, 0, 2])), perm=[1, 0, 2])
        return self.product(self.quantised(self.op("Flatten", mixed, axis=1)), *self._layer(f"{name}.o_proj"))

    def _positions(self, name: str) -> Array:
        """By head, the keys of the distances from MAX_FRAMES - 1 down to its negative."""
        rates = 10000.0 ** (-np.arange(0, self._width, 2) / self._width)
        angles = np.outer(np.arange(MAX_FRAMES - 1, -MAX_FRAMES, -1), rates)
        waves = (
            np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(len(angles), -1).astype(np.float32)
        )
        keys: Array = waves @ self._tensor(f"{name}.relative_k_proj.weight").T
        return keys.reshape(len(angles), self._heads, -1).transpose(1, 0, 2)

    def _shifted(self, x: str, count: str) -> str:
        """From scores by frame and distance to scores by frame and frame."""
        x = self.op("Pad", x, [0, 0, 1, 0, 0, 0])
        x = self.op("Reshape", x, self.op("Concat", [self._heads, -1], count, axis=0))
        x = self.op("Slice", x, [1], [2 * MAX_FRAMES], [1])
        x = self.op("Reshape", x, self.op("Concat", [self._heads], count, [-1], axis=0))
        return self.op("Slice", x, [0], count, [2])

    def _convolution(self, x: str, layer: str) -> str:
        name, inputs = f"{layer}.conv", self.quantised(self._norm(x, f"{layer}.norm_conv"))
        halves = zip(*(np.split(each, 2) for each in self._layer(f"{name}.pointwise_conv1")), strict=True)
        value, gate = (self.product(inputs, *half) for half in halves)
        x = self.op("Transpose", self.op("Mul", value, self.op("Sigmoid", gate)), perm=[1, 0])
        # The batch norm is folded into the convolution.
        (weight, bias), (gain, shift) = self._layer(f"{name}.depthwise_conv"), self._layer(f"{name}.norm")
        gain = gain / np.sqrt(self._tensor(f"{name}.norm.running_var") + 1e-5)
        bias = (bias - self._tensor(f"{name}.norm.running_mean")) * gain + shift
        pads = [0, weight.shape[2] // 2] * 2
        weight = (weight * gain[:, None, None])[:, :, None]
        x = self.op("Conv", self.op("Unsqueeze", x, [0, 2]), weight, bias, group=self._width, pads=pads)
        x = self.swish(self.op("Transpose", self.op("Squeeze", x, [0, 2]), perm=[1, 0]))
        return self.product(self.quantised(x), *self._layer(f"{name}.pointwise_conv2"))
