"""Fits the score of answers from documents: `python -m experiments.bundled.ranking --help`."""

import json
import os
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import logsumexp

import carc_reader
from carc_reader import Example
from carc_reader.documents.asking import MIN_SCORE
from carc_reader.documents.candidates import candidates
from carc_reader.documents.index import Index
from carc_reader.documents.ranking import Candidate, Signs, ranked
from experiments.bundled.folders import is_right, write_articles
from experiments.bundled.making import withheld_titles
from reader_cli import options
from reader_cli.messages import one_line_errors
from reader_cli.output import print_json

SQUAD_QUESTIONS = 800
_LEFT_OUT = 4  # one article in so many is not in the folder, so its questions have no answer
_RIDGE = 1e-4
_NOTHING = -1e3  # the sum of a place that no candidate fills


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
    found = candidates(index, carc_reader.load(), [each.question for each in examples])
    return [
        Asked(example, own, [is_right(example, each) for each, _ in own])
        for example, own in zip(examples, found, strict=True)
    ]


def fit(*sets: Sequence[Asked]) -> tuple[Signs, float]:
    """First the weights that best pick a right candidate where there is one. Then the sum of "no
    answer" with which the best one's score is its chance. Each set counts alike."""
    asked = [each for own in sets for each in own if each.candidates]
    shares = np.array([1 / len(own) for own in sets for each in own if each.candidates])
    signs = np.zeros((len(asked), max(len(x.right) for x in asked), len(Signs._fields)))
    filled, right = np.zeros((2, *signs.shape[:2]), bool)
    for row, (_, found, truths) in enumerate(asked):
        own = row, slice(len(found))
        signs[own], filled[own], right[own] = [each for _, each in found], True, truths

    def picking_loss(weights: np.ndarray) -> float:
        every, good = (
            logsumexp(np.where(x, signs @ weights, _NOTHING), 1) for x in (filled, right)
        )
        return shares @ ((every - good) * right.any(axis=1)) + _RIDGE * weights @ weights

    weights = Signs(*minimize(picking_loss, np.zeros(signs.shape[2])).x.round(2).tolist())
    best = [ranked(each.candidates, weights, _NOTHING)[0] for each in asked]
    were_right = np.array([is_right(x.example, y) for x, y in zip(asked, best, strict=True)])
    totals = logsumexp(np.where(filled, signs @ weights, _NOTHING), 1)
    unopposed = np.array([each.score for each in best])

    def chance_loss(no_answer: float) -> float:
        chances = (unopposed / (1 + np.exp(no_answer - totals))).clip(1e-6, 1 - 1e-6)
        return -shares @ np.log(np.where(were_right, chances, 1 - chances))

    return weights, round(float(minimize_scalar(chance_loss, bounds=(-20, 20)).x), 2)


def outcomes(asked: Asked, *fitted: Any) -> Iterator[str]:
    """What the question adds one to. `fitted` replaces the shipped numbers."""
    first = ranked(asked.candidates, *fitted)[:3]
    golds = [gold.casefold() for gold in asked.example.answers]
    own = [x.sentence.casefold() for x in first if Path(x.source).name == asked.example.title]
    if any(gold in sentence for gold in golds for sentence in own):
        yield "in three sentences"
    for best in first[:1]:
        verdict = "right" if is_right(asked.example, best) else "wrong"
        yield f"scoring {min(int(best.score * 4), 3) / 4:.2f} and up, {verdict}"
        if best.score >= MIN_SCORE:
            yield f"answered, {verdict}"


def read_questions(path: Path) -> list[Example]:
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [Example("", x["question"], "-", x["answers"], title=x["source"] or "") for x in rows]


def ask_withheld_articles(train: Path, folder: Path) -> list[Asked]:
    examples = carc_reader.read_examples(train)
    titles = sorted(withheld_titles(sorted({each.title for each in examples})))
    examples = [each for each in examples if each.title in titles]
    write_articles([x for x in examples if x.title not in titles[::_LEFT_OUT]], folder)
    return ask(folder, random.Random(0).sample(examples, min(SQUAD_QUESTIONS, len(examples))))


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("questions", type=options.FILE)
@click.option("--fit", "train", type=options.FILE, help="SQuAD's training set, to fit on too.")
def main(folder: Path, questions: Path, train: Path | None) -> None:
    """Count the answers to QUESTIONS, each a line of JSON with its `question`, its `answers` and
    its `source` in FOLDER. With --fit, each file's are scored by a fit on the other files'."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CARC_CACHE"] = scratch
        asked = ask(folder, read_questions(questions))
        articles = ask_withheld_articles(train, Path(scratch, "articles")) if train else []
    fits = {
        fold: fit([each for each in asked if each.fold != fold], articles) if train else ()
        for fold in {each.fold for each in asked}
    }
    counts = Counter(name for each in asked for name in outcomes(each, *fits[each.fold]))
    print_json(dict(sorted(counts.items())))
    if train:
        weights, no_answer = fit(asked, articles)
        print_json({"weights": weights._asdict(), "no answer": no_answer})


if __name__ == "__main__":
    with one_line_errors():
        main()
