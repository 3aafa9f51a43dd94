import csv

import numpy as np
import pytest

import carc_tf
from carc_reader.batches import Batcher
from carc_reader.corpus import Corpus
from carc_tf import Example, InputError
from carc_tf.data import repairs
from carc_tf.data.training_set import TrainingSet
from carc_tf.settings import RECIPES
from carc_tf.training import hold_out, make_task
from reader_core.text.plan import Draws
from reader_core.text.tokens import PATTERN, token_spans
from reader_core.text.vocabulary import Vocabulary
from tests.support import DATA, DEV, PLAIN, TRAIN, losses, make_carc, sample_vectors

pytestmark = pytest.mark.usefixtures("untraced")

C = "Ann met Bobby."
FAST = RECIPES["fast"]


def taught(example, settings=FAST, seed=0):
    """The text that training points at, and the tokens that it reads."""
    corpus = Corpus.of([example], PATTERN)
    batcher = Batcher(corpus, Vocabulary(), settings)
    inputs, targets = TrainingSet(corpus, settings).batch(batcher, [0], Draws(seed, 0, [0]))
    (start, _), (_, end) = inputs["offsets"][0, targets[0]]
    return example.context[start:end], inputs["passage"].shape[1]


@pytest.mark.parametrize(
    ("answer", "start", "text"),
    [("Ann", 0, "Ann"), ("Bob", 0, "Bobby"), ("n me", None, "Ann met"), (" met ", 3, "met")],
)
def test_the_target_is_the_tokens_that_cover_the_answer(answer, start, text):
    assert taught(Example("1", "Who?", C, (answer,), (start,)))[0] == text


@pytest.mark.parametrize(
    ("first", "count", "width"), [(0, 1, 200), (2990, 10, 200), (900, 300, 600)]
)
def test_a_long_passage_gives_a_window_that_holds_the_answer(first, count, width):
    words = [f"w{number}" for number in range(3000)]
    example = Example("1", "Which?", " ".join(words), (" ".join(words[first : first + count]),))
    for seed in range(5):
        assert taught(example, seed=seed) == (example.answers[0], width)


def test_repairs_and_skips_are_counted(caplog):
    examples = [
        Example("right", "Who?", C, ("Ann",), (0,)),
        Example("moved", "Who?", C, ("met",), (0,)),
        Example("absent", "Who?", C, ("Eve",), (0,)),
        Example("none", "Who?", C),
        Example("long", "Who?", C * 200, ("Ann",), (0,)),
    ]
    examples += [
        Example("marked", "Who?", C, unanswerable=True, place="row 7"),
        Example("inside", "Who?", C + C, ("Bob",)),
    ]
    usable = TrainingSet(Corpus.of(examples, PATTERN), RECIPES["paper"])
    listed = list(csv.reader(repairs.report(examples, usable).splitlines()))
    assert usable.rows.tolist() == [0, 1, 6]
    assert caplog.messages == [
        "Answer starts repaired: 2 (id 'moved'; id 'inside')",
        "Left out as the answer is not in the passage: 1 (id 'absent')",
        "Left out with no answer: 1 (id 'none')",
        "Left out as too long: 1 (id 'long')",
        "Left out as marked unanswerable: 1 (row 7)",
        "Of several occurrences, the nearest guessed: 1 (id 'inside')",
        "Answers widened to whole tokens: 1 (id 'inside')",
    ]
    assert [row[1] for row in listed[1:]] == [each.id for each in examples[1:]]
    assert listed[-1][-2:] == ["Bobby", "8"]
    with pytest.raises(InputError, match=r"nothing to train on in 2 questions\. Left out as the"):
        make_task(examples[2:4], examples[:1], None, FAST)


def test_token_features():
    corpus = Corpus.of([Example("1", "ann Meetings 7", "Ann meeting 7 ann")], PATTERN)
    inputs = Batcher(corpus, Vocabulary(), FAST).inputs(corpus.passages, corpus.questions)
    assert inputs["passage_features"][0].tolist() == [
        [0, 1, 1, 0.5, 1, 0],
        [0, 0, 1, 1, 0, 0],
        [1, 1, 1, 1, 0, 1],
        [1, 1, 1, 0.5, 0, 0],
    ]
    assert inputs["question_features"][0, 1].tolist() == [0, 0, 1, 0, 1, 0]


def test_a_tenth_of_the_passages_is_held_out():
    examples = carc_tf.read_examples(TRAIN)
    rows = hold_out(examples, np.ones(len(examples), bool), seed=0)
    train, dev = ([examples[row] for row in side] for side in rows)
    parted = Corpus.of(examples, PATTERN).only(rows[0])
    assert parted.words_by_frequency() == Corpus.of(train, PATTERN).words_by_frequency()
    assert (len(train), len(dev)) == (110, 15)
    assert {each.context for each in train}.isdisjoint(each.context for each in dev)


def test_dev_words_are_kept_only_if_the_setting_says_so(vector_file):
    train, dev = [Example("1", "Who?", "The river.", ("river",))], carc_tf.read_examples(DEV)
    for dev_words in (False, True):
        settings = FAST.changed(PLAIN | {"frequent_words": 0, "dev_words": dev_words})
        words = make_task(train, dev, vector_file, settings).make_model().vocabulary.words
        assert (set(words) <= {"who", "?", "the", "river", "."}) != dev_words


def test_fine_tuning_a_spreadsheet_starts_from_the_model_and_only_adds_words(tmp_path):
    initial = make_carc(**PLAIN)
    initial.save(tmp_path / "initial.keras")
    known = " ".join(map(str, sample_vectors().table[sample_vectors().words.index("the")]))
    (vectors := tmp_path / "new.txt").write_text(f"the {known}\nzebu" + " 1" * 8 + "\n")
    arguments = {"init": tmp_path / "initial.keras", "vectors": vectors, "steps": 24}
    changes = {"checkpoint_every": 12, "learning_rate": 0.02}
    carc_tf.train(DATA / "sample.csv", tmp_path / "run", settings=changes, **arguments)
    tuned = carc_tf.load(tmp_path / "run")
    assert tuned.vocabulary.words == (*initial.vocabulary.words, "zebu")
    np.testing.assert_allclose(
        tuned.embedding.get_vectors()[:-1], initial.embedding.get_vectors(), atol=1e-5
    )
    assert losses(tmp_path / "run")[1] < losses(tmp_path / "run")[0]

    dev = carc_tf.read_examples(DEV)
    fresh = make_task(dev, dev, None, initial.settings, tuned).make_model()
    np.testing.assert_allclose(fresh.pointer.get_weights()[0], tuned.pointer.get_weights()[0])
    with pytest.raises(InputError, match="can't change units"):
        carc_tf.train(DEV, tmp_path / "other", settings={"units": 5}, **arguments)


def test_dev_answers_fall_on_token_boundaries(shared_data):
    examples = carc_tf.read_examples(shared_data / "squad" / "dev-v1.1.json")
    spans = {context: token_spans(context) for context in {each.context for each in examples}}
    on_boundaries = [
        each.starts[0] in spans[each.context][:, 0]
        and each.starts[0] + len(each.answers[0]) in spans[each.context][:, 1]
        for each in examples
    ]
    assert np.mean(on_boundaries) >= 0.995


def test_cores_that_share_a_batch_learn_what_one_does(tmp_path, vector_file, monkeypatch):
    found = []
    for cores in (1, 3):
        monkeypatch.setattr("reader_core.training.trainer.usable_cores", lambda cores=cores: cores)
        settings = PLAIN | {"batch_size": 24, "keep_prob": 1, "checkpoint_every": 1}
        out = tmp_path / str(cores)
        carc_tf.train(TRAIN, out, vectors=vector_file, steps=2, settings=settings)
        found.append(losses(out))
    np.testing.assert_allclose(*found, rtol=1e-5)
