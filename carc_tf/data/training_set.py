"""The examples that can be trained on, and the part of each passage that training reads."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from carc_reader.batches import Batcher
from carc_reader.corpus import NO_ANSWER, Corpus, lengths_of
from carc_reader.examples import Example
from carc_tf.data.negatives import Negatives
from carc_tf.data.soft_labels import SoftLabels
from carc_tf.settings import Settings
from reader_core.text.plan import Draws
from reader_core.text.vocabulary import Vocabulary
from reader_core.types import Batch

_AS_WRITTEN, _CAPITALS, _LOWER_CASE = range(3)
# The cases of a passage and of its question that `vary_case` draws from
_VARIED = np.array(
    [
        (_CAPITALS, _AS_WRITTEN),
        (_CAPITALS, _AS_WRITTEN),
        (_CAPITALS, _CAPITALS),
        (_AS_WRITTEN, _LOWER_CASE),
        (_LOWER_CASE, _LOWER_CASE),
    ]
)


class TrainingSet:
    """Leaves out the examples that have nothing to teach or are too long.

    With `no_answer`, those of the corpus's `examples` that are marked unanswerable teach that.
    """

    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        examples: Sequence[Example] = (),
        soft_labels: SoftLabels | None = None,
    ) -> None:
        self.corpus, self.settings, self.examples = corpus, settings, examples
        self.soft_labels = soft_labels
        taught = corpus.answers[:, 0] != NO_ANSWER
        if settings.no_answer and examples:
            taught |= np.array([each.unanswerable and not each.answers for each in examples])
        widths = lengths_of(corpus.passages)
        long_passage = widths > settings.train_passage_tokens
        too_long = long_passage | (lengths_of(corpus.questions) > settings.train_question_tokens)
        self.rows = np.flatnonzero(taught & ~(too_long & (settings.long_examples == "drop")))

        # A window leaves a long answer as much context again, as far as the model reads at once.
        roomy = np.minimum(2 * (lengths_of(corpus.answers) + 1), settings.whole_passage_tokens)
        window = np.maximum(min(settings.window_tokens, settings.train_passage_tokens), roomy)
        self._widths = np.where(long_passage, np.minimum(window, widths), widths)
        self._misfits: dict[
            int, list[int]
        ] = {}  # by index: questions that its passage can't answer

    @property
    def lengths(self) -> np.ndarray:
        return self._widths[self.rows]

    def add_negatives(self) -> None:
        """Each added example keeps its passage, and so its length, and draws a question anew."""
        if not self.settings.no_answer:
            return
        negatives, random = Negatives(self.examples, self.corpus), np.random.default_rng(0)
        kinds = [
            (negatives.near(), self.settings.near_negatives),
            (negatives.far(random), self.settings.far_negatives),
        ]
        for pairs, share in kinds:
            questions = defaultdict(list)
            for question, passage in pairs.tolist():
                questions[passage].append(question)
            passages = random.permutation(pairs[:, 1])[: round(share * len(negatives.questions))]
            for index, passage in enumerate(passages.tolist(), start=len(self.rows)):
                self._misfits[index] = questions[passage]
            self.rows = np.append(self.rows, passages)

    def batcher(self, vocabulary: Vocabulary) -> Batcher:
        corpus = self.corpus.in_three_cases() if self.settings.vary_case else self.corpus
        return Batcher(corpus, vocabulary, self.settings)

    def batch(self, batcher: Batcher, indices: np.ndarray, draws: Draws) -> Batch:
        """A long passage gives a new window around its answer each time. The targets of an example
        with no answer are NO_ANSWER."""
        rows, randoms = self.rows[indices], draws.of_examples()
        widths, questions = self._widths[rows], self.corpus.questions[rows]
        passages, answers = self.corpus.passages[rows], self.corpus.answers[rows]
        for at, index in enumerate(indices):
            if index in self._misfits:
                questions[at] = self.corpus.questions[randoms[at].choice(self._misfits[index])]
                answers[at] = NO_ANSWER
        answered = answers[:, 0] != NO_ANSWER

        last = np.minimum(answers[:, 1], answers[:, 0] + widths - 1)
        earliest, latest = np.maximum(passages[:, 0], last + 1 - widths), passages[:, 1] - widths
        latest = np.where(answered, np.minimum(answers[:, 0], latest), latest)
        starts = earliest.copy()
        for at in np.flatnonzero(earliest < latest).tolist():
            starts[at] = randoms[at].integers(earliest[at], latest[at], endpoint=True)
        windows = np.stack([starts, starts + widths], axis=1)
        targets = np.stack([answers[:, 0] - starts, last - starts], axis=1).astype(np.int32)
        targets[~answered] = NO_ANSWER

        if len(batcher.corpus.tokens) > len(self.corpus.tokens):
            varied = np.array([[random.random()] for random in randoms]) < self.settings.vary_case
            cases = _VARIED[[random.integers(len(_VARIED)) for random in randoms]]
            shifts = varied * cases * len(self.corpus.tokens)
            windows, questions = windows + shifts[:, :1], questions + shifts[:, 1:]
        inputs = batcher.inputs(windows, questions)
        if self.soft_labels:
            shown = (inputs["passage"] > 0) & answered[:, None]
            inputs["soft_labels"] = self.soft_labels.chances(rows, inputs["offsets"], shown)
        return inputs, targets
