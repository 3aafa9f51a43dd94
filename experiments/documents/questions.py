"""Questions that are asked of a folder, and what became of each."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import carc_reader
from carc_reader import Example
from carc_reader.documents.asking import MIN_SCORE
from carc_reader.documents.candidates import candidates
from carc_reader.documents.index import Index
from carc_reader.documents.ranking import Candidate, ranked
from experiments.documents.accuracy import is_right
from experiments.documents.articles import write_articles

SQUAD_QUESTIONS = 800
_LEFT_OUT = 4  # one article in so many is not in the folder, so its questions have no answer


class Asked(NamedTuple):
    example: Example  # whose title is its file
    candidates: list[Candidate]
    right: list[bool]

    @property
    def fold(self) -> str:
        """A question with no answer goes with the file that comes closest."""
        return self.example.title or "".join(Path(x.source).name for x, _ in self.candidates[:1])


def ask(folder: Path, examples: Sequence[Example]) -> list[Asked]:
    (index := Index([folder])).refresh()
    per_question = candidates(index, carc_reader.load(), [example.question for example in examples])
    return [
        Asked(example, offered, [is_right(example, evidence) for evidence, _ in offered])
        for example, offered in zip(examples, per_question, strict=True)
    ]


def outcomes(asked: Asked, *fitted: Any) -> Iterator[str]:
    """What the question adds one to. `fitted` replaces the shipped numbers."""
    first = ranked(asked.candidates, *fitted)[:3]
    golds = [gold.casefold() for gold in asked.example.answers]
    sentences = [x.sentence.casefold() for x in first if Path(x.source).name == asked.example.title]
    if any(gold in sentence for gold in golds for sentence in sentences):
        yield "in three sentences"
    for best in first[:1]:
        verdict = "right" if is_right(asked.example, best) else "wrong"
        yield f"scoring {min(int(best.score * 4), 3) / 4:.2f} and up, {verdict}"
        if best.score >= MIN_SCORE:
            yield f"answered, {verdict}"


def read_questions(path: Path) -> list[Example]:
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [Example("", x["question"], "-", x["answers"], title=x["source"] or "") for x in rows]


def ask_articles(examples: Sequence[Example], folder: Path) -> list[Asked]:
    """A sample of SQuAD's `examples`, asked of their articles, which are written to `folder`."""
    titles = sorted({example.title for example in examples})
    write_articles([x for x in examples if x.title not in titles[::_LEFT_OUT]], folder)
    return ask(folder, random.Random(0).sample(examples, min(SQUAD_QUESTIONS, len(examples))))
