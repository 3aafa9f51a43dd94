"""The two layouts of cloze questions: CBT's, and DeepMind's for CNN and Daily Mail."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from cloze_reader.questions import ENTITY_PREFIX, GAP, Question
from reader_core.errors import InputError, naming

CONTEXT_SENTENCES = 20

Lines = Iterable[tuple[int, str]]  # numbered from 1
Sentence = tuple[int, str, str]  # its line, the number that it has there, and its text


def parse_cbt(lines: Lines) -> Iterator[Question | InputError]:
    """Sentences numbered from 1, the last with its answer and candidates after tabs.

    Questions get the ids "1", "2" and so on. A malformed one is yielded as its error.
    """
    blocks = itertools.pairwise(itertools.chain(_blocks(lines), [[]]))
    for count, (block, following) in enumerate(blocks, start=1):
        unfinished = block[0][1] == "1" and "\t" not in block[-1][2]
        if unfinished and not following and len(block) <= CONTEXT_SENTENCES:
            raise InputError(
                f"line {block[-1][0]}: the file ends inside a question, so it is cut short"
            )
        try:
            yield _cbt_question(str(count), block)
        except InputError as error:
            yield error


def _blocks(lines: Lines) -> Iterator[list[Sentence]]:
    """A question ends with its candidates, or else where the next one's first sentence is."""
    block: list[Sentence] = []
    for place, line in lines:
        if not (fields := line.strip().split(maxsplit=1)):
            continue
        number, sentence = [*fields, ""][:2]
        if block and (
            number == "1" or len(block) > 2 * CONTEXT_SENTENCES or _is_asked(block[-1][2])
        ):
            yield block
            block = []
        block.append((place, number, sentence))
    if block:
        yield block


def _is_asked(sentence: str) -> bool:
    return "\t" in sentence and GAP in sentence


def _cbt_question(name: str, block: list[Sentence]) -> Question:
    for expected, (place, number, _) in enumerate(block, start=1):
        if number != str(expected):
            raise InputError(f"line {place}: expected sentence {expected} of a CBT question")
    *context, (place, _, last) = block
    question, *rest = re.split(r"\t+", last)
    with naming(f"line {place}"):
        if len(rest) not in (1, 2) or "|" not in rest[-1]:
            raise InputError(
                "expected the question, its answer and its candidates (a|b|c), with tabs between "
                "them"
            )
        document = [word for _, _, sentence in context for word in sentence.split()]
        candidates = [word.strip() for word in rest[-1].split("|") if word.strip()]
        answer = rest[0].strip() if len(rest) == 2 else None
        return Question(name, document, question.split(), candidates, answer or None)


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
