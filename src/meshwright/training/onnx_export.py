"""PyTorch networks as ONNX graphs, and their weights back from those."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

_OPSET = 17
_IR_VERSION = 8
_HALF = ".half"


def _trace(
    network: nn.Module,
    examples: Mapping[str, Tensor],
    outputs: Sequence[str],
    axes: Mapping[str, Mapping[int, str]],
    *,
    export_params: bool,
) -> bytes:
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.cpu().eval(),
            tuple(examples.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(examples),
            output_names=list(outputs),
            dynamic_axes=axes,
            export_params=export_params,
            opset_version=_OPSET,
            do_constant_folding=False,  # so that weights keep their names
            dynamo=False,
        )
    return graph.getvalue()


def export_graph(
    network: nn.Module,
    examples: Mapping[str, Tensor],
    outputs: Sequence[str],
    free_axes: Sequence[str] = ("documents",),
) -> bytes:
    """The leading `free_axes` of each input may have any size."""
    axes = {
        name: {axis: f"{name} {size}" for axis, size in enumerate(free_axes[: example.dim()])}
        for name, example in examples.items()
    }
    return _trace(network, examples, outputs, axes, export_params=True)


def export_half_graph(
    network: nn.Module,
    examples: Mapping[str, Tensor],
    outputs: Sequence[str],
    free: Mapping[str, int],
) -> bytes:
    """With weights stored as float16. Each input's first `free` axes, or one, may have any size."""
    axes = {name: {axis: f"{name}{axis}" for axis in range(free.get(name, 1))} for name in examples}
    model = onnx.load_from_string(_trace(network, examples, outputs, axes, export_params=False))
    weights = network.state_dict()
    for given in [one for one in model.graph.input if one.name in weights]:
        model.graph.input.remove(given)
        half = weights[given.name].half().numpy()
        model.graph.initializer.append(numpy_helper.from_array(half, given.name + _HALF))
        cast = helper.make_node("Cast", [given.name + _HALF], [given.name], to=TensorProto.FLOAT)
        model.graph.node.insert(0, cast)
    return model.SerializeToString()


def stored_weights(graph: Path) -> dict[str, Tensor]:
    """Those of an exported network, in float32, under their PyTorch names."""
    return {
        stored.name.removesuffix(_HALF): torch.tensor(numpy_helper.to_array(stored)).float()
        for stored in onnx.load(graph).graph.initializer
    }


def product_graph(width: int, rows: int) -> bytes:
    """The `Shortlister`'s product. It supplies the vectors, so that a model stores them once."""
    vectors = TensorProto(name="vectors", data_type=TensorProto.INT8, dims=[width, rows])
    vectors.data_location = TensorProto.EXTERNAL
    vectors.external_data.add(key="location", value="vectors")
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["levels", "vectors", "zero"], ["products"])],
        "product",
        [helper.make_tensor_value_info("levels", TensorProto.UINT8, ["documents", width])],
        [helper.make_tensor_value_info("products", TensorProto.INT32, ["documents", rows])],
        [vectors, helper.make_tensor("zero", TensorProto.UINT8, [], [64])],
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    return helper.make_model(
        graph, opset_imports=opsets, ir_version=_IR_VERSION
    ).SerializeToString()
