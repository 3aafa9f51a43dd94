import numpy as np

from asreader_tf import ASReader
from asreader_tf.settings import RECIPES
from experiments.benchmark import flops, memory, stock, worst_case
from tests.support import ROOT, finish, make_carc, start


def sizes(model):
    return sorted(int(np.prod(weight.shape)) for weight in model.trainable_weights)


def test_the_baselines_have_the_weights_of_our_models():
    ours = make_carc("paper", encoder_layers=3)
    assert sizes(stock.carc(ours.settings, ours.vocabulary_size, ours.vector_dim)) == sizes(ours)
    reader = ASReader(RECIPES["cbt-cn"].changed({"units": 4, "embedding_dim": 5}), 10)
    assert sizes(stock.asreader(reader.settings, reader.embedding.input_dim)) == sizes(reader)


def test_the_worst_batch_repeats_no_word_and_work_grows_with_it(tiny_carc):
    small, large = (worst_case.batch(tiny_carc.settings, size, 40, 5)[0] for size in (1, 3))
    assert len(np.unique(large["passage"])) == 120
    assert 2.9 < flops.of_carc(tiny_carc, large) / flops.of_carc(tiny_carc, small) <= 3


def test_an_arm_is_not_charged_with_the_memory_of_the_process_that_starts_it():
    script = "from experiments.benchmark import memory; print(memory.host_peak())"
    assert 0 < float(finish(start("-c", script, cwd=ROOT))[0]) < memory.host_peak() / 2
