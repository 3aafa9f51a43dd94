import csv
import dataclasses
import itertools
import json
import shutil
import subprocess

import numpy as np
import pytest
from markdown_it import MarkdownIt

from carc_tf import RECIPES
from experiments import Claim, Experiment, Row
from experiments.reports import latex, method
from experiments.reports.report import publish, write_report
from experiments.reports.statistics import estimate, verdict
from experiments.reports.writing import Figure, markdown
from experiments.sweeps import records
from experiments.tables.carc import EXPERIMENTS
from reader_core import stored
from reader_core.comparing.intervals import Estimate
from reader_core.machines import Machine
from tests.support import ROOT

LABELS = [
    "[a](b) | <b>*c*</b> _d_ `e` &amp; ~~f~~",
    r"50% of $x_1^2$ & #3 {\input{absent}} -- \\",
    '=1+1 "α ≥ é" «ą» 自注意力',
]
MACHINE = Machine("AMD EPYC", 1, "AVX2", "tensorflow", "float32")


def made_up(runs, experiment, steps=50_000, evaluations=3, seeds=(0,)):
    """A sweep whose every row scores less than the one above it, and each seed more."""
    cells = {
        row.label: [f"{at + 100 * seed}-{steps}" for seed in seeds]
        for at, row in enumerate(experiment.rows)
    }
    for (at, row), seed in itertools.product(enumerate(experiment.rows), seeds):
        scores = records.pack(100.0 * (np.arange(200) < 120 - 20 * at + 2 * seed))
        dev = {"exact_match": 60.0 - 10 * at, "f1": 60.0 - 10 * at}
        record = {
            "settings": vars(RECIPES["paper"].changed({**row.changes, "seed": seed})),
            "data": {"dev": "dev.json"},
            "machines": [MACHINE._asdict()],
            "status": "finished",
            "history": [{"step": steps // left, "dev": dev} for left in range(evaluations, 0, -1)],
            "questions": {"EM": scores, "F1": scores},
        }
        records.write(records.record_path(runs, cells[row.label][seed]), record)
    sweep = {"experiment": experiment.name, "recipe": "paper", "budget": "paper", "steps": steps}
    sweep |= {
        "seeds": seeds,
        "changes": {},
        "data": {"dev": "dev.json"},
        "note": "",
        "cells": cells,
    }
    sweep |= {"declared": dataclasses.asdict(experiment)}
    records.write(runs / "table" / "sweep.json", sweep)
    return runs / "table"


def test_a_sweep_of_format_1_opens_and_is_marked_as_of_an_earlier_recipe(tmp_path):
    shutil.copytree(ROOT / "tests" / "stored" / "sweep-1", tmp_path, dirs_exist_ok=True)
    text = write_report(tmp_path / "squad-short")
    assert "| CARC | 45.4 [44.5, 46.4] | 58.0 [57.1, 58.8] |" in text and "has changed" not in text
    assert "earlier recipe, which had weight_decay=0.0" in text
    assert "earlier recipe" in (tmp_path / "squad-short" / "table.tex").read_text()


def test_a_sweep_of_format_2_opens(tmp_path):
    shutil.copytree(ROOT / "tests" / "stored" / "sweep-2", tmp_path, dirs_exist_ok=True)
    text = write_report(tmp_path / "squad-smoke-2")
    assert "| CARC | 0.0 [0.0, 0.0] | 1.7 [0.0, 5.0] |" in text and "Intel Xeon; tensorflow" in text


def test_a_shortfall_is_not_reproduced_and_the_csv_has_plain_numbers(tmp_path):
    text = write_report(folder := made_up(tmp_path, EXPERIMENTS["ablation"]))
    assert "| The filter helps | not reproduced |" in text and "earlier recipe" not in text
    rows = list(csv.DictReader((folder / "table.csv").read_text().splitlines()))
    assert all(float(x) for row in rows for x in list(row.values())[2:] if x)
    assert [float(rows[2][name]) for name in ("F1", "delta F1", "paper delta F1")] == [40, -20, 2.2]
    assert r"+ coattention & $40.0$ & $40.0$ & $-20.0_{\pm " in (folder / "table.tex").read_text()
    assert all((folder / name).read_bytes()[:4] == b"%PDF" for name in ("table.pdf", "curves.pdf"))


@pytest.mark.parametrize(("steps", "published"), [(50_000, True), (1_000, False)])
def test_one_point_is_no_figure_and_only_full_rows_publish_answers(tmp_path, steps, published):
    folder = made_up(tmp_path / "runs", Experiment("one", "One", [Row("a")]), steps, evaluations=1)
    records.write_answers(folder / records.ANSWERS, {"1": "Ann"})
    (folder / "table.png").write_text("an earlier report's")
    assert "![" not in write_report(folder) and not list(folder.glob("*.p*"))
    publish(folder, tmp_path)
    assert (tmp_path / "table" / records.ANSWERS).exists() == published
    assert (records.ANSWERS in (tmp_path / "table" / "README.md").read_text()) == published


def test_an_unfinished_row_shows_its_scores_so_far_and_decides_nothing(tmp_path):
    folder = made_up(runs := tmp_path / "runs", EXPERIMENTS["ablation"])
    record = records.read(path := records.record_path(runs, "1-50000"))
    path.unlink()
    (cell := runs / "cells" / "1").mkdir(parents=True)
    (cell / "settings.json").write_text(json.dumps({"settings": record["settings"]}))
    (cell / "history.jsonl").write_text(json.dumps(record["history"][0]) + "\n")
    write_report(folder)
    publish(folder, tmp_path)
    text = (tmp_path / "table" / "README.md").read_text()
    assert "| + filter | unfinished |" in text and "50.0 / 50.0 at 16,666" in text
    assert "| The filter helps | can't tell" in text
    assert "filter,0,16666,50" in (tmp_path / "table" / "curves.csv").read_text()


def test_labels_stay_text_in_markdown():
    tokens = MarkdownIt("js-default").parse(markdown([{"Row": label} for label in LABELS]))
    cells = [token.children for token in tokens if token.type == "inline"][1:]
    assert [[(x.type, x.content) for x in cell] for cell in cells] == [
        [("text", x)] for x in LABELS
    ]


def test_labels_stay_text_in_latex():
    assert latex.as_text(r"[5%] \x_{1} -- α") == r"{[}5\%] \textbackslash{}x\_\{1\} -{}- $\alpha$"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no TeX")
@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_table_compiles_with_no_package_whatever_its_labels(tmp_path):
    own = Experiment("own", " ".join(LABELS), [Row(x, paper=x) for x in LABELS], base=LABELS[0])
    write_report(folder := made_up(tmp_path, own))
    document = r"\documentclass{article}\begin{document}\input{table}\end{document}"
    (folder / "paper.tex").write_text(document)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stdout[-800:]


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [
        ([str(MACHINE), str(MACHINE)], "1 core of AMD EPYC; tensorflow; float32"),
        (
            [f"{MACHINE}, then CPU (Intel(R) Xeon(R) CPU @ 2.60GHz, 2 cores), torch, float32"],
            "1 or 2 cores of AMD EPYC or Intel Xeon; tensorflow or torch; float32",
        ),
        (["Tesla T4, Tesla T4, torch, float16"], "Tesla T4, Tesla T4; torch; float16"),
        ([], "not run"),
    ],
)
def test_the_hardware_is_one_line(recorded, expected):
    as_format_1_has_them = (stored.record({"hardware": sentence}) for sentence in recorded)
    machines = [Machine(**each) for record in as_format_1_has_them for each in record["machines"]]
    assert method.hardware(machines) == expected


@pytest.mark.parametrize(
    ("means", "options", "expected"),
    [
        ([3, 2], {}, "supported"),
        ([3, 0.5], {}, "too noisy to tell"),
        ([3, -2], {}, "not reproduced"),
        ([-2], {"lower": True}, "supported"),
        ([-0.5], {"or_equal": True}, "supported"),
    ],
)
def test_verdicts(means, options, expected):
    differences = [Estimate(mean, mean + np.linspace(-1, 1, 99)) for mean in means]
    assert verdict(Claim("", "", [0] * len(means), **options), differences, 1) == expected


@pytest.mark.parametrize(
    ("mean", "than", "measure", "seeds", "expected"),
    [
        (0.9, "base", "F1", 1, "too noisy to tell"),
        (-0.9, "base", "F1", 2, "too noisy to tell"),
        (1.1, "base", "F1", 1, "supported"),
        (-1.1, "base", "F1", 1, "not reproduced"),
        (0.9, "base", "F1", 3, "supported"),
        (0.9, "base", "loss gap", 1, "supported"),
        (0.9, 79.5, "F1", 1, "supported"),
    ],
)
def test_rows_of_few_seeds_must_clear_the_margin(mean, than, measure, seeds, expected):
    difference = Estimate(mean, mean + np.linspace(-0.1, 0.1, 99))
    assert verdict(Claim("", "", [than], measure), [difference], seeds) == expected


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"machines": [MACHINE._replace(backend="torch")._asdict()]}, "backend"),
        ({"data": {"dev": "other"}}, "data"),
    ],
)
def test_rows_of_other_data_or_another_backend_get_no_gain_and_no_verdict(tmp_path, change, named):
    folder = made_up(tmp_path, EXPERIMENTS["ablation"])
    path = records.record_path(tmp_path, "4-50000")
    records.write(path, records.read(path) | change)
    text = write_report(folder)
    assert f"beat the base | no verdict: the runs differ in their {named} |" in text
    assert "| The filter helps | not reproduced |" in text
    rows = list(csv.DictReader((folder / "table.csv").read_text().splitlines()))
    assert [bool(row["delta F1"]) for row in rows[1:5]] == [True, True, True, False]


def test_each_seeds_figure_and_their_spread_are_in_the_report_and_the_csv(tmp_path):
    text = write_report(folder := made_up(tmp_path, EXPERIMENTS["ablation"], seeds=(0, 1, 2)))
    assert "| + filter | 50.0 | 51.0 | 52.0 | 1.00 |" in text and "margin" not in text
    row = list(csv.DictReader((folder / "table.csv").read_text().splitlines()))[1]
    assert [float(row[name]) for name in ("F1", "F1 seed 2", "F1 spread")] == [51, 52, 1]


def test_a_change_along_a_curve_has_no_interval():
    run = {"history": [{"dev": {"exact_match": em}} for em in (10, 50, 60, 57, 62)]}
    shown = [str(Figure(estimate([run], f"late {way} in EM") - 1)) for way in ("fall", "rise")]
    assert shown == ["2.0", "4.0"]


def test_a_row_that_stopped_as_not_learning_is_finished_and_gets_its_verdicts(tmp_path):
    folder = made_up(tmp_path, EXPERIMENTS["ablation"])
    flat = [{"step": step, "dev": {"exact_match": 2, "f1": 4}} for step in (4_000, 10_000)]
    path = records.record_path(tmp_path, "1-50000")
    records.write(path, records.read(path) | {"history": flat})
    text = write_report(folder)
    assert "stopped at 10,000" in text and "| The filter helps | not reproduced |" in text
    assert "filter,not learning," in (folder / "table.csv").read_text()
