import keras
import numpy as np
import pytest

import carc_tf
from tests.support import batch_of, make_carc

pytestmark = [pytest.mark.usefixtures("untraced"), pytest.mark.filterwarnings("error::UserWarning")]

ASKED = "Who met Bob?", "Ann met Bob in Oslo."
EXAMPLES = [carc_tf.Example("1", *ASKED, ("Ann",)), carc_tf.Example("2", "Who?", "Cy left.", "Cy")]


@keras.saving.register_keras_serializable(package="test_backbone")
class Halving(keras.layers.Layer):
    """It gives no shapes, and owes nothing to the layer that it replaces."""

    def call(self, passage, question, question_mask):
        return passage / 2, passage[:, :, 0]


@pytest.mark.parametrize(
    "changes",
    [
        {"filter": False, "attention": "bidaf", "self_attention": False},
        {"self_attention_form": "additive", "no_answer": True, "token_features": True},
        {"filter_layer": "test_backbone>Halving"},
    ],
    ids=str,
)
def test_the_backbone_is_the_same_model_and_leads_to_every_layer(changes):
    model = make_carc("paper", **changes)
    layers, variables = model.layers, list(map(id, model.variables))
    inputs, _ = batch_of(model, EXAMPLES)
    log_probs, maps = model(inputs, return_attention=True)

    backbone = model.backbone
    outputs = {layer.name: backbone.get_layer(layer.name).output for layer in layers}
    found = keras.Model(backbone.inputs, outputs | {"whole": backbone.output})(inputs)
    np.testing.assert_array_equal(found["whole"], log_probs)
    np.testing.assert_array_equal(found[model.attention.name][2], maps["attention"])
    assert set(map(id, backbone.weights)) == set(map(id, model.weights))
    assert (model.layers, list(map(id, model.variables))) == (layers, variables)


def test_the_plot_has_each_layer_with_its_shapes(tiny_carc):
    nodes = keras.utils.model_to_dot(tiny_carc.backbone, show_shapes=True).get_nodes()
    labels = [node.get_label() for node in nodes if node.get_label()]
    (coattention,) = (label for label in labels if "Coattention" in label)
    assert (
        "[(None, None, 8), (None, None, 8), (None, None, None)]" in coattention.split("Output")[1]
    )
    assert not any("?" in label for label in labels)


def test_preprocess_gives_the_window_that_holds_the_answer(tiny_carc):
    context = " ".join(f"w{number}" for number in range(400))
    inputs, question, tokens = tiny_carc.preprocess("Where is w300?", context)
    assert question == ["Where", "is", "w300", "?"]
    assert inputs["passage"].shape == (1, len(tokens)) and len(tokens) < 400
    assert tiny_carc.answer("Where is w300?", context).answer in " ".join(tokens) in context
