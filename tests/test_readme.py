"""The README's headlines are those of the published records and their reports."""

import re

import pytest

from experiments.sweeps import records
from tests.support import ROOT

README = (ROOT / "README.md").read_text().replace("−", "-")
RESULTS = ROOT / "experiments" / "results"


def cells_of(text, first_cell):
    """Of the table rows that begin so, in lower case."""
    lines = (
        line for line in text.lower().splitlines() if line.startswith(f"| {first_cell.lower()}")
    )
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


def recorded_scores(table):
    """Each row's EM and F1, as the README rounds them."""
    scores = {}
    for label, (name,) in records.read(RESULTS / table / "sweep.json")["cells"].items():
        questions = records.read(records.record_path(RESULTS, name))["questions"]
        scores[label] = [f"{records.unpack(questions[x]).mean():.1f}" for x in ("EM", "F1")]
    return scores


def test_carcs_headline_is_its_records():
    em, f1 = recorded_scores("squad-paper")["CARC"]
    assert cells_of(README, "[Ours]")[0][2:] == [em, f1] and f"reaches {f1} F1" in README
    assert f"scores {em} EM and {f1} F1" in (ROOT / "docs" / "model-card.md").read_text()


def test_table_3_says_what_its_records_and_its_report_say():
    report = (RESULTS / "ablation-paper" / "README.md").read_text()
    claims = {"+ filter": "The filter helps", "+ coattention": "Coattention helps"}
    claims |= {"+ self-attention": "Self-attention helps", "all three": "All three together"}
    for label, scores in recorded_scores("ablation-paper").items():
        [ours], [reported] = cells_of(README, label), cells_of(report, f"{label} |")
        assert ours[1:3] == scores and ours[3] == reported[4]
        verdicts = [row[1] for row in cells_of(report, claims[label])] if label in claims else []
        assert all(ours[5] == verdict.partition(":")[0] for verdict in verdicts)


def test_the_as_readers_headlines_are_its_records():
    linked = re.findall(r"\[([\d.]+)\]\(experiments/results/(cbt-[\w-]+)\)", README)
    assert len(linked) == 2
    for figure, table in linked:
        marks = records.read(RESULTS / table / "sweep.json")["marks"]["Single model"]
        assert f"{records.unpack(marks).mean():.1f}" == figure and f"{figure} on n" in README


@pytest.mark.parametrize("figure", ["| 72.1 | 81.1 |", "66.4", "71.0", "62.6"])
def test_the_bundled_models_headlines_are_the_model_cards(figure):
    assert figure in README and figure in (ROOT / "docs" / "model-card.md").read_text()


def test_the_documents_headline_is_the_manuals():
    [row] = cells_of((ROOT / "docs" / "documents.md").read_text(), "Twenty")
    right, wrong = map(int, row[2:4])
    assert f"answers {right + wrong} of 200" in README and f"[{right} of those" in README
