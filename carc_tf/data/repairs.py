"""Telling the user which answers training repairs or leaves out."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from carc_reader.corpus import GUESSED, MOVED, NO_ANSWER, WIDENED, Corpus
from carc_reader.examples import Example, counted
from carc_tf.data.training_set import TrainingSet
from reader_core.errors import InputError
from reader_core.files.formulas import for_excel

logger = logging.getLogger(__name__)

FILE_NAME = "repairs.csv"

_REPAIRS = {
    MOVED: "Answer starts repaired",
    GUESSED: "Of several occurrences, the nearest guessed",
    WIDENED: "Answers widened to whole tokens",
}


def report(examples: Sequence[Example], usable: TrainingSet) -> str:
    """Log the counts and the first few places. Returns a table of them all, if there are any."""
    corpus, trained = usable.corpus, set(usable.rows.tolist())
    kinds: dict[str, list[Example]] = defaultdict(list)
    lines = []
    for row, example in enumerate(examples):
        if row not in trained:
            events = [_why_left_out(example, corpus.answers[row, 0] != NO_ANSWER)]
        else:
            events = [event for bit, event in _REPAIRS.items() if corpus.repairs[row] & bit]
        for event in events:
            kinds[event].append(example)
        if events:
            given = example.place, str(example.id), example.question, " | ".join(example.answers)
            taught = _taught(example, corpus, row) if row in trained else ("", "")
            lines.append([*given, "; ".join(events), *taught])
    counts = [f"{event}: {counted(repaired)}" for event, repaired in kinds.items()]
    if not trained:
        raise InputError(
            ". ".join([f"nothing to train on in {len(examples):,} questions", *counts])
        )
    logger.info(f"{len(trained):,} of {len(examples):,} questions can be trained on")
    for count in counts:
        logger.warning("%s", count)
    header = ["place", "id", "question", "answer", "what happened", "trained on", "at"]
    return for_excel([header, *lines]) if lines else ""


def _why_left_out(example: Example, is_located: bool) -> str:
    if is_located:
        return "Left out as too long"
    if example.answers:
        return "Left out as the answer is not in the passage"
    return "Left out as marked unanswerable" if example.unanswerable else "Left out with no answer"


def _taught(example: Example, corpus: Corpus, row: int) -> tuple[str, str]:
    start, end = corpus.offsets[corpus.answers[row], [0, 1]]
    return example.context[start:end], str(start)
