"""The two layouts of cloze questions: CBT's, and DeepMind's for CNN and Daily Mail."""

import re
from collections.abc import Iterable, Iterator, Sequence

from asreader_tf.questions import ENTITY_PREFIX, GAP, Question
from reader_core.errors import InputError

CONTEXT_SENTENCES = 20

Lines = Iterable[tuple[int, str]]  # numbered from 1


def parse_cbt(lines: Lines) -> Iterator[Question]:
    """Sentences numbered from 1, the last with its answer and candidates after tabs.

    Questions get the ids "1", "2" and so on.
    """
    document: list[str] = []
    expected, count, place = 1, 0, 0
    for place, line in lines:
        if not (line := line.strip()):
            continue
        number, sentence = [*line.split(maxsplit=1), ""][:2]
        if number != str(expected):
            raise InputError(f"line {place}: expected sentence {expected} of a CBT question")
        if expected <= CONTEXT_SENTENCES and not (GAP in sentence and "\t" in sentence):
            document += sentence.split()
            expected += 1
            continue
        question, *rest = re.split(r"\t+", sentence)
        if len(rest) not in (1, 2) or "|" not in rest[-1]:
            raise InputError(
                f"line {place}: expected the question, its answer and its candidates (a|b|c), "
                "with tabs between them"
            )
        count += 1
        candidates = [word.strip() for word in rest[-1].split("|") if word.strip()]
        answer = rest[0].strip() if len(rest) == 2 else None
        try:
            yield Question(str(count), document, question.split(), candidates, answer or None)
        except InputError as error:
            raise InputError(f"line {place}: {error}") from None
        document, expected = [], 1
    if expected > 1:
        raise InputError(f"line {place}: the file ends inside a question, so it is cut short")


def cbt_text(sentences: Sequence[Sequence[str]], answer: str, candidates: Sequence[str]) -> str:
    """One question as the official files have it. The last sentence holds the gap."""
    lines = (f"{number} {' '.join(words)}" for number, words in enumerate(sentences, start=1))
    return "\n".join(lines) + f"\t{answer}\t\t{'|'.join(candidates)}\n\n"


def parse_news(lines: Lines, name: str) -> Question:
    """An address, the article, the question, the answer, and a line for each entity's name."""
    filled = [(place, line.strip()) for place, line in lines if line.strip()]
    if len(filled) < 5:
        raise InputError("expected an address, an article, a question, an answer and entities")
    _, article, question, answer = (line for _, line in filled[:4])
    for place, line in filled[3:5]:
        if not line.startswith(ENTITY_PREFIX):
            raise InputError(f"line {place}: expected a marker such as {ENTITY_PREFIX}1")
    # A name may hold a colon; a marker never does.
    markers = [line.partition(":")[0] for _, line in filled[4:] if line.startswith(ENTITY_PREFIX)]
    words = question.replace("@placeholder", f" {GAP} ").split()
    return Question(name, article.split(), words, markers, answer)
