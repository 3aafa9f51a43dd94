"""Loading a model, or a trained one that the package carries."""

from pathlib import Path

from carc_reader import exported
from carc_tf.model import CARC
from carc_tf.packing import unpack
from reader_core.files.writing import replacing
from reader_core.model_names import file_of, is_paper

BUNDLED = exported.BUNDLED.with_suffix(".keras")
PAPER = BUNDLED.with_name("paper.npz")


def load(path: str | Path | None = None) -> CARC:
    """Load a `.keras` file or a run folder's best model. With no path, or "bundled", ours, and
    with "paper" the one that the paper's recipe gave, unless a run folder here has that name."""
    if is_paper(path):
        return unpack(PAPER, load())
    return CARC.load(file_of(path, BUNDLED))


def write_graph_beside(path: Path = BUNDLED) -> None:
    """An ONNX export that holds no word vectors, but points at their bytes in the Keras file."""
    from onnx.external_data_helper import set_external_data

    from reader_core.training.export import onnx_graph

    model = load(path)
    graph, vectors = onnx_graph(model, model.batch_specs), model.embedding.table.numpy().tobytes()
    (table,) = (tensor for tensor in graph.graph.initializer if tensor.raw_data == vectors)
    set_external_data(table, path.name, path.read_bytes().index(vectors), len(vectors))
    table.ClearField("raw_data")
    with replacing(path.with_suffix(".onnx")) as draft:
        draft.write_bytes(graph.SerializeToString())
