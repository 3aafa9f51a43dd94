"""A `tf.data.Dataset` in the layout of TensorFlow Datasets' SQuAD, wherever examples are taken."""

import pytest
import tensorflow as tf

import carc_reader
from carc_reader import Example, InputError
from carc_reader.data_files.making import as_examples

CONTEXT = "Zoë met Bob."
EXAMPLES = [
    Example("1", "Who met Bob?", CONTEXT, ("Zoë",), (0,)),
    Example("2", "Whom did Zoë meet?", CONTEXT, ("Bob", "met Bob"), (8, 4)),
    Example("3", "Where is Oslo?", CONTEXT),
]


@pytest.fixture(scope="module")
def squad():
    def rows():
        for x in EXAMPLES:
            answers = {"text": x.answers, "answer_start": x.starts}
            texts = {"id": x.id, "title": "Zoë", "context": x.context, "question": x.question}
            yield texts | {"answers": answers, "is_impossible": not x.answers}

    layout = dict.fromkeys(("id", "title", "context", "question"), tf.TensorSpec((), tf.string))
    layout["is_impossible"] = tf.TensorSpec((), tf.bool)
    layout["answers"] = {
        "text": tf.TensorSpec((None,), tf.string),
        "answer_start": tf.TensorSpec((None,), tf.int32),
    }
    return tf.data.Dataset.from_generator(rows, output_signature=layout)


def test_rows_and_batches_of_tensors_or_arrays_are_examples(squad):
    datasets = [squad, squad.batch(1), squad.padded_batch(2), squad.ragged_batch(2)]
    for given in [*datasets, *(dataset.as_numpy_iterator() for dataset in datasets)]:
        examples = as_examples(given)
        assert examples == EXAMPLES
        assert [(x.title, x.unanswerable) for x in examples[1:]] == [("Zoë", False), ("Zoë", True)]


def test_a_dataset_is_answered_scored_and_compared(squad):
    answers = carc_reader.load().answer_all(squad)
    assert carc_reader.score(squad, answers)["f1"] == 100
    assert carc_reader.compare(squad, answers).overall.questions == 3


def test_an_endless_dataset_and_bytes_that_are_no_text_are_refused(squad):
    with pytest.raises(InputError, match="never ends"):
        as_examples(squad.repeat())
    with pytest.raises(InputError, match=r"examples\[0\]: the context must be text"):
        as_examples({"question": tf.constant("Who?"), "context": tf.constant(b"\xff")})
