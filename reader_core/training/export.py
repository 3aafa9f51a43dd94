"""A Keras model, traced by TensorFlow, as a SavedModel or an ONNX file."""

import importlib.util
import json
import logging
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from reader_core.errors import InputError
from reader_core.files.writing import copy_files, replacing
from reader_core.layers.bigru import BiGRU, running
from reader_core.layers.masking import row_lengths
from reader_core.layers.pieces import Pieces, joined
from reader_core.text.exports import DESCRIPTION
from reader_core.training.backends.on_tensorflow import signature_of
from reader_core.types import Tensor

OPSET = 18


def to_saved_model(model: Any, folder: Path, specs: Mapping[str, Any], **endpoint: Any) -> None:
    """`serve` gives what the model does, and `outputs` and the default signature all of its named
    outputs."""
    is_taken = folder.is_file() or any(folder.glob("*"))
    if is_taken and not (folder / "saved_model.pb").exists():
        raise InputError(f"{folder} is there already and is no SavedModel: choose another")
    description = _description(model)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft, signature = Path(scratch, "draft"), [signature_of(specs)]
        with running(BiGRU.run_portable):
            archive = keras.export.ExportArchive()
            archive.track(model)
            archive.add_endpoint("serve", lambda inputs: model(inputs), signature, **endpoint)
            for name in ("outputs", "serving_default"):
                archive.add_endpoint(name, model.named_outputs, signature, **endpoint)
            archive.write_out(str(draft), verbose=False)
        (draft / "assets" / DESCRIPTION).write_text(description)
        copy_files(draft, folder)


def to_onnx(model: Any, path: Path, specs: Mapping[str, Any], opset_version: int = OPSET) -> None:
    with replacing(path) as draft:
        draft.write_bytes(onnx_graph(model, specs, opset_version).SerializeToString())


def onnx_graph(model: Any, specs: Mapping[str, Any], opset: int = OPSET) -> Any:
    if not importlib.util.find_spec("tf2onnx"):
        raise InputError("exporting to ONNX needs tf2onnx: pip install tf2onnx")
    import onnx
    import tf2onnx

    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    signature = [tf.TensorSpec(spec.shape, spec.dtype, name) for name, spec in specs.items()]
    order: list[str] = []

    @tf.function(autograph=False)
    def traced(*arrays: Tensor) -> dict[str, Tensor]:
        outputs = model.named_outputs(dict(zip(specs, arrays, strict=True)))
        order[:] = outputs
        return outputs

    handlers: dict = {"PyFuncStateless": (_write_gru, []), "UnsortedSegmentSum": (_write_sum, [])}
    with running(_mark_gru):
        graph, _ = tf2onnx.convert.from_function(
            traced, signature, opset, custom_op_handlers=handlers
        )
    graph.graph.output.sort(key=lambda output: order.index(output.name))
    onnx.helper.set_model_props(graph, {DESCRIPTION: _description(model)})
    return graph


def _description(model: Any) -> str:
    return json.dumps(model.description(), separators=(",", ":"))


def _mark_gru(layer: BiGRU, pieces: Pieces, mask: Tensor) -> Tensor:
    """ONNX has the whole layer as one operation, and TensorFlow has none. So the trace gets a
    stand-in, which is never run, with that operation's inputs and outputs."""
    sequence = joined(pieces)
    grus = layer.forward_gru, layer.backward_gru
    directions = [[weight.value for weight in gru.cell.weights] for gru in grus]
    kernels, recurrent, biases = (tf.stack(pair) for pair in zip(*directions, strict=True))
    inputs = [
        tf.transpose(sequence, (1, 0, 2)),
        tf.transpose(kernels, (0, 2, 1)),
        tf.transpose(recurrent, (0, 2, 1)),
        tf.reshape(biases, (2, -1)),
        row_lengths(mask),
    ]
    states, last = tf.raw_ops.PyFuncStateless(
        input=inputs, token=str(layer.units), Tout=[sequence.dtype] * 2
    )
    states.set_shape((None, 2, None, layer.units))  # (time, direction, batch, units)
    last.set_shape((2, None, layer.units))
    if not layer.return_sequences:
        return tf.reshape(tf.transpose(last, (1, 0, 2)), (-1, 2 * layer.units))
    batch_size, width = tf.shape(mask)[0], tf.shape(mask)[1]
    return tf.reshape(tf.transpose(states, (2, 0, 1, 3)), (batch_size, width, 2 * layer.units))


def _write_gru(graph: Any, node: Any, *_: Any) -> None:
    units = int(node.get_attr_value("token"))
    node.type = "GRU"
    node.attr.clear()
    node.set_attr("hidden_size", units)
    node.set_attr("direction", "bidirectional")
    node.set_attr("linear_before_reset", 1)  # Keras's `reset_after`


def _write_sum(graph: Any, node: Any, *_: Any) -> None:
    """One scatter. The converter's own form pads every segment to the size of the largest."""
    values, segments, count = node.input
    size = graph.make_node("Cast", [count], {"to": 7}).output[0]  # int64
    first_axis = graph.make_const(f"{node.name}/axis", np.zeros(1, np.int64)).output[0]
    shape = graph.make_node("Unsqueeze", [size, first_axis]).output[0]
    zeros = graph.make_node("ConstantOfShape", [shape]).output[0]
    node.type = "ScatterElements"
    node.attr.clear()
    node.set_attr("reduction", "add")
    graph.replace_inputs(node, [zeros, segments, values])
