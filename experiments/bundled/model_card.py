"""The model card's figures on scores: `python -m experiments.bundled.model_card DEV DEV2`."""

import dataclasses
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

import carc_reader
from carc_reader import Example, chances
from carc_reader.scoring import question_scores
from experiments.bundled.documents import scores_of
from reader_cli import options
from reader_cli.messages import one_line_errors
from reader_cli.models import open_reader
from reader_cli.output import print_json
from reader_core.errors import InputError
from reader_core.files.writing import replacing

_BINS = 10


@click.command()
@click.argument("dev_sets", metavar="[DEV DEV2]", type=options.FILE, nargs=2, required=False)
@click.option("--addsent", type=options.FILE, help="Jia and Liang's AddSent, or AddOneSent.")
@click.option("--model", help="By default, the bundled one.")
@click.option("--min-score", type=float, default=0.6, help="Chosen on the withheld articles.")
@click.option("--plot", type=Path, help="A .png of accuracy against score.")
def main(
    dev_sets: tuple[Path, Path] | None,
    addsent: Path | None,
    model: str | None,
    min_score: float,
    plot: Path | None,
) -> None:
    """DEV is SQuAD 1.1's dev set, and DEV2 is SQuAD 2.0's."""
    if not dev_sets and (plot or not addsent):
        raise InputError("give DEV and DEV2" + ("" if plot else ", or --addsent"))
    reader = open_reader(model)
    if dev_sets:
        _print_dev_figures(reader, *dev_sets, min_score, plot)
    if addsent:
        examples = carc_reader.read_examples(addsent, need_answers=True)
        answers = [answer.answer for answer in reader.answer_all(examples, min_score=0)]
        for name, figures in adversarial_scores(examples, answers).items():
            print_json({"AddSent": name, **figures})


def adversarial_scores(
    examples: Sequence[Example], answers: Sequence[str]
) -> dict[str, dict[str, float]]:
    """Jia and Liang's measure: each question counts once, by its variant with the lowest F1, or as
    it is if it has none. A variant's id is its question's, a hyphen and more."""
    originals: dict[str, tuple[Example, str]] = {}
    variants: dict[str, list[tuple[Example, str]]] = defaultdict(list)
    for example, answer in zip(examples, answers, strict=True):
        question_id, is_variant, _ = example.id.partition("-")
        if is_variant:
            variants[question_id].append((example, answer))
        else:
            originals[question_id] = example, answer
    if not originals or not variants:
        raise InputError("expected questions and their variants, with ids such as 7 and 7-turk0")
    worst = originals | {
        question_id: min(pairs, key=lambda pair: question_scores(*pair).f1)
        for question_id, pairs in variants.items()
    }
    return {
        name: {"questions": len(pairs), **carc_reader.score(*zip(*pairs.values(), strict=True))}
        for name, pairs in (("original", originals), ("worst variant", worst))
    }


def _print_dev_figures(
    reader: Any, dev: Path, dev2: Path, min_score: float, plot: Path | None
) -> None:
    examples = carc_reader.read_examples(dev)
    print_json({"passages": "as written", **scores_of(reader, examples)})
    capitals = [
        dataclasses.replace(example, context=example.context.upper()) for example in examples
    ]
    print_json({"passages": "in capitals", **scores_of(reader, capitals)})

    version_2 = carc_reader.read_examples(dev2)
    scores, f1 = _scored(reader, version_2)
    unanswerable = np.array([not example.answers for example in version_2])
    f1_at = {
        cut / 100: np.where(scores >= cut / 100, f1, unanswerable).mean() for cut in range(101)
    }
    for name, cut in (("best", max(f1_at, key=f1_at.__getitem__)), ("given", round(min_score, 2))):
        print_json({"SQuAD 2.0 threshold": name, "min_score": cut, "f1": 100 * f1_at[cut]})

    positives, positives_f1 = _scored(reader, examples)
    negatives = {"marked": scores[unanswerable]}
    for name, is_near in (("same article", True), ("another article", False)):
        negatives[name] = _scored(reader, _mismatched(examples, is_near))[0]
        print_json({"against": name, "auc": chances.auc(positives, negatives[name])})

    # One negative to two answerable questions, as in calibrating.
    draw = np.random.default_rng(0)
    mixed = np.concatenate(
        [positives, *(draw.choice(x, len(positives) // 6) for x in negatives.values())]
    )
    right = np.append(positives_f1 >= chances.RIGHT_F1, np.zeros(len(mixed) - len(positives)))
    bins = np.minimum(mixed * _BINS, _BINS - 1).astype(int)
    points = [(mixed[bins == at].mean(), right[bins == at].mean()) for at in np.unique(bins)]
    print_json({"right at a score of 0.75 to 0.85": 100 * right[abs(mixed - 0.8) <= 0.05].mean()})
    if plot:
        _draw(points, plot)


def _scored(reader: Any, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    """Each best answer's score, and its F1."""
    answers = reader.answer_all(examples, min_score=0)
    f1 = [question_scores(x, given.answer).f1 for x, given in zip(examples, answers, strict=True)]
    return np.array([given.score for given in answers]), np.array(f1)


def _mismatched(examples: Sequence[Example], is_near: bool) -> list[Example]:
    """Each question on a random paragraph that lacks its answers, of its own article or another."""
    draw, articles = random.Random(0), defaultdict(list)
    for title, context in dict.fromkeys((example.title, example.context) for example in examples):
        articles[title].append(context)
    asked = []
    for example in examples:
        title = example.title
        if not is_near:
            title = draw.choice([other for other in articles if other != title])
        answers = [answer.lower() for answer in example.answers]
        if wrong := [x for x in articles[title] if not any(map(x.lower().__contains__, answers))]:
            asked.append(Example(example.id, example.question, draw.choice(wrong)))
    return asked


def _draw(points: list[tuple[float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.5, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color="grey", label="a true chance")
    axes.plot(*zip(*points, strict=True), "o-", label="the model")
    axes.set(xlabel="score", ylabel=f"share of answers with F1 ≥ {chances.RIGHT_F1}")
    axes.legend()
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)


if __name__ == "__main__":
    with one_line_errors():
        main()
