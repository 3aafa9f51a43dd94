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
        self.rows = self._usable_rows()  # of the corpus. An index is a place among these
        self._widths = self._widths_read()  # by row
        self._misfits: dict[int, list[int]] = {}  # by index: questions that it can't answer

    def _usable_rows(self) -> np.ndarray:
        corpus, settings = self.corpus, self.settings
        teaches = corpus.answers[:, 0] != NO_ANSWER
        if settings.no_answer and self.examples:
            teaches |= np.array([x.unanswerable and not x.answers for x in self.examples])
        if settings.long_examples == "drop":
            teaches &= lengths_of(corpus.passages) <= settings.train_passage_tokens
            teaches &= lengths_of(corpus.questions) <= settings.train_question_tokens
        return np.flatnonzero(teaches)

    def _widths_read(self) -> np.ndarray:
        """The tokens that training reads of each passage: all, or a window of a long one."""
        settings, widths = self.settings, lengths_of(self.corpus.passages)
        usual_window = min(settings.window_tokens, settings.train_passage_tokens)
        # A window leaves a long answer as much context again, as far as the model reads at once.
        roomy = np.minimum(2 * (lengths_of(self.corpus.answers) + 1), settings.whole_passage_tokens)
        windows = np.minimum(np.maximum(usual_window, roomy), widths)
        return np.where(widths > settings.train_passage_tokens, windows, widths)

    def as_written(self) -> "TrainingSet":
        """Every example that teaches something, in its own case, and whole if it is answered so."""
        whole = self.settings.whole_passage_tokens
        changes = {"long_examples": "window", "train_passage_tokens": whole, "vary_case": 0}
        return TrainingSet(self.corpus, self.settings.changed(changes), self.examples)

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
        """The inputs and targets of some examples. One with no answer has the targets NO_ANSWER."""
        rows, randoms = self.rows[indices], draws.of_examples()
        questions, answers = self.corpus.questions[rows], self.corpus.answers[rows]
        for at, index in enumerate(indices):
            if index in self._misfits:
                questions[at] = self.corpus.questions[randoms[at].choice(self._misfits[index])]
                answers[at] = NO_ANSWER

        windows, targets = self._windows(rows, answers, randoms)
        if self.settings.vary_case:
            shifts = self._case_shifts(randoms)
            windows, questions = windows + shifts[:, :1], questions + shifts[:, 1:]
        inputs = batcher.inputs(windows, questions)

        if self.soft_labels:
            shown = (inputs["passage"] > 0) & (targets[:, :1] != NO_ANSWER)
            inputs["soft_labels"] = self.soft_labels.chances(rows, inputs["offsets"], shown)
        return inputs, targets

    def _windows(
        self, rows: np.ndarray, answers: np.ndarray, randoms: Sequence[np.random.Generator]
    ) -> tuple[np.ndarray, np.ndarray]:
        """(batch, 2) ranges of the corpus's tokens, and each answer's first and last token in its
        range. A long passage gives a new window round its answer each time."""
        widths, passages = self._widths[rows], self.corpus.passages[rows]
        answered = answers[:, 0] != NO_ANSWER
        first, last = answers[:, 0], np.minimum(answers[:, 1], answers[:, 0] + widths - 1)

        earliest = np.maximum(passages[:, 0], last + 1 - widths)
        latest = passages[:, 1] - widths
        latest = np.where(answered, np.minimum(first, latest), latest)
        starts = earliest.copy()
        for at in np.flatnonzero(earliest < latest).tolist():
            starts[at] = randoms[at].integers(earliest[at], latest[at], endpoint=True)

        targets = np.stack([first - starts, last - starts], axis=1).astype(np.int32)
        targets[~answered] = NO_ANSWER
        return np.stack([starts, starts + widths], axis=1), targets

    def _case_shifts(self, randoms: Sequence[np.random.Generator]) -> np.ndarray:
        """(batch, 2): how far a passage and its question move, in the corpus of three cases."""
        is_varied = np.array([[random.random()] for random in randoms]) < self.settings.vary_case
        cases = _VARIED[[random.integers(len(_VARIED)) for random in randoms]]
        return is_varied * cases * len(self.corpus.tokens)
