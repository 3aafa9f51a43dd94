import dataclasses
import functools
import shlex
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import carc_tf
from carc_reader.predictions import read_predictions
from experiments.__main__ import main
from experiments.sweeps import cloze_sweep, learning, records, sources, squad_sweep
from experiments.sweeps.cells import Cell
from experiments.sweeps.runner import run_cells
from experiments.tables.carc import EXPERIMENTS
from experiments.tables.cloze import BENCHMARKS
from reader_core.errors import InputError
from reader_core.files.downloads import Download
from reader_core.machines import Machine
from reader_core.training.trainer import Task, open_devices
from tests.reader_core.test_training import SETTINGS, Linear, make_batch, train
from tests.support import DEV, PLAIN, ROOT, finish, invoke, kill_when, sets, start


class LinearWorkload:
    identity, description = "linear", {"data": "points"}
    keeps_models, summary = False, {}

    def __init__(self):
        self.batches = 0

    def task(self, settings):
        def counted(indices, random):
            self.batches += len(indices) > 1  # one example alone only gauges the dropout
            return make_batch(indices, random)

        return Task(lambda: Linear(settings), np.ones(23), counted, lambda _: {"f1": 0}, "f1", {})

    def measure(self, run):
        return {"weights": run.model.get_weights()[0].tolist()}


def test_budgets_go_on_from_each_other_and_divergence_stops_no_other_cell(tmp_path, monkeypatch):
    monkeypatch.setattr("experiments.sweeps.runner.SHORT_STEPS", 4)
    workload = LinearWorkload()

    def run(*changes):
        cells = [Cell("cell", SETTINGS.changed(each), workload) for each in changes]
        workload.batches = 0
        run_cells(cells, tmp_path, open_devices(SETTINGS))
        return [records.read(records.record_path(tmp_path, cell.name)) for cell in cells]

    wild, sound = run({"steps": 9, "learning_rate": 1e9, "weight_decay": 1}, {"steps": 9})
    assert (wild["status"], sound["status"]) == ("diverged", "finished")
    for steps, batches in [(9, 0), (4, 0), (12, 3), (7, 7)]:
        (record,) = run({"steps": steps})
        assert (record["history"][-1]["step"], workload.batches) == (steps, batches)


@pytest.mark.parametrize(("patience", "expected"), [(0, [2, 4]), (5, [4])])
def test_a_longer_run_leaves_the_short_budget_its_curve(tmp_path, monkeypatch, patience, expected):
    monkeypatch.setattr("experiments.sweeps.runner.SHORT_STEPS", 4)
    monkeypatch.setattr("experiments.sweeps.runner.SHORT_EVALUATE_EVERY", 2)
    cell = Cell("cell", SETTINGS.changed({"patience": patience}), LinearWorkload())
    run_cells([cell], tmp_path, open_devices(SETTINGS))
    history = records.read(records.record_path(tmp_path, f"{cell.id}-4"))["history"]
    assert [line["step"] for line in history if "dev" in line] == expected


def test_a_record_names_every_machine_that_trained_its_cell(tmp_path, monkeypatch):
    for steps, machine in [(3, "laptop"), (6, "laptop"), (9, "card")]:
        made_up = functools.partial(Machine, machine, 0, "", "tensorflow")
        monkeypatch.setattr("reader_core.layers.hardware.machine", made_up)
        cell = Cell("cell", SETTINGS.changed({"steps": steps}), LinearWorkload())
        run_cells([cell], tmp_path, open_devices(SETTINGS))
    record = records.read(records.record_path(tmp_path, cell.name))
    assert [machine["name"] for machine in record["machines"]] == ["laptop", "card"]
    assert [line["step"] for line in record["history"] if "hardware" in line] == [3, 9]


def test_the_tables_share_the_papers_own_cell():
    workload = squad_sweep.SquadWorkload(squad_sweep.find_files("smoke", {}))
    settings = squad_sweep.settings_for("paper", "paper", None, {})
    tables = [
        squad_sweep.cells_of(each.rows, settings, [0], workload) for each in EXPERIMENTS.values()
    ]
    assert [len(cells) for cells in tables] == [1, 5, 6, 5]
    assert len({cell.id for cells in tables for cell in cells}) == 14
    literal = squad_sweep.settings_for("paper", "paper-literal", None, {})
    assert Cell("", literal, workload).id in {cell.id for cell in tables[2]}
    for experiment in EXPERIMENTS.values():
        named = {each for claim in experiment.claims for each in (claim.row, *claim.than)}
        assert {each for each in named if isinstance(each, str)} <= {
            r.label for r in experiment.rows
        }


def test_rows_without_coattention_keep_their_cells_under_every_reading():
    def ids(affinity):
        settings = squad_sweep.settings_for("paper", "paper", None, {"affinity": affinity})
        workload = SimpleNamespace(identity="data", train=range(100))
        cells = squad_sweep.cells_of(EXPERIMENTS["ablation"].rows, settings, [0], workload)
        return {cell.id: cell.label for cell in cells}.items()

    changed = {label for _, label in ids("plain") - ids("projected")}
    assert changed == {"+ coattention", "all three"}


def test_questions_that_share_an_id_are_scored_by_position(tiny_carc):
    def measured(rename):
        workload = squad_sweep.SquadWorkload(squad_sweep.find_files("smoke", {}), questions=5)
        answers = squad_sweep._answers(tiny_carc, workload.dev)
        workload.dev = [
            dataclasses.replace(each, id=rename(each.id), answers=(*each.answers, text))
            for each, text in zip(workload.dev, answers, strict=True)
        ]
        return workload.measure(SimpleNamespace(model=tiny_carc))["questions"]

    shared = measured(lambda _: "")
    assert shared == measured(str) and records.unpack(shared["EM"]).mean() == 100


@pytest.mark.slow
def test_a_killed_sweep_gives_the_same_tables(tmp_path):
    def arguments(runs):
        options = "--budget=smoke", "--steps=12", "--seeds=0,1"
        changes = sets(PLAIN | {"checkpoint_every": 2, "evaluate_every": 6})
        return "carc", "squad", *options, *changes, f"--runs={tmp_path / runs}"

    killed = tmp_path / "killed"
    process = start("-m", "experiments", *arguments("killed"))
    kill_when(process, lambda: len(list(killed.glob("cells/*/checkpoint.h5"))) == 2)
    assert "| unfinished |" in invoke(main, "report", f"--runs={killed}").stdout
    again = start("-m", "experiments", *arguments("killed"))
    unbroken = invoke(main, *arguments("whole"))
    output, errors = finish(again)
    assert output == unbroken.stdout and "too short to tell" in output and "72.9 / 81.8" in output
    assert "12 steps: finished" in errors and "which take about" in errors
    assert len({path.read_text() for path in tmp_path.glob("*/squad-*/table.csv")}) == 1
    model = errors.splitlines()[-1].split()[-1]
    assert model.endswith("/carc-seed-1/model.keras") and carc_tf.load(model).settings.seed == 1

    answers = read_predictions(Path(model).with_name(records.ANSWERS))
    sweep = records.read(next(killed.glob("*/sweep.json")))
    last = records.read(records.record_path(killed, sweep["cells"]["CARC"][1]))["history"][-1]
    assert carc_tf.score(carc_tf.read_examples(DEV), answers)["f1"] == last["dev"]["f1"]
    assert Path(model).stat().st_size < 1e6

    path = next(killed.glob("records/*.json"))
    record = records.read(path)
    record["fingerprint"]["outputs"][0] += 0.1
    records.write(path, record)
    assert "has changed" not in output
    assert "were trained:** CARC." in invoke(main, "report", f"--runs={killed}").stdout


def test_a_cloze_sweep_prints_our_table_and_the_papers(tmp_path, untraced):
    options = "--budget=smoke", "--steps=4", "--models=2", f"--runs={tmp_path}"
    assert "not run" in invoke(main, "cloze", "cbt-NE", *options, "--cell=2").stdout
    table = invoke(main, "cloze", "cbt-NE", *options).stdout
    assert "68.6" in table and "Greedy ensemble" in table and "not run" not in table
    invoke(main, "report", f"--runs={tmp_path}", f"--publish={tmp_path / 'copy'}")
    assert invoke(main, "report", f"--runs={tmp_path / 'copy'}").stdout == table
    assert not list((tmp_path / "copy").rglob("*.keras"))
    alone = invoke(main, "cloze", "cbt-NE", *options, "--models=1").stdout
    assert "| Average ensemble | not run |" in alone and "| Single model | not run" not in alone
    first, second = (tmp_path / f"cbt-ne-fast-smoke-4{end}" for end in ("", "-v2"))
    assert (first / "README.md").read_text() in table and (first / "average.keras").exists()
    assert (second / "README.md").read_text() in alone


def test_a_download_that_fails_names_the_file_its_place_and_the_smoke_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "DOWNLOADS", tmp_path)
    (tmp_path / "dev.json").write_text("the wrong content")
    with pytest.raises(InputError, match=f"dev.json .* at {tmp_path}.*DEV=PATH.*BUDGET=smoke"):
        sources.downloaded(Download("dev.json", "http://127.0.0.1/unused", "0" * 64), "DEV")


def test_make_passes_a_users_text_as_it_is():
    note = "it's `x` $(y); z"
    command = ["make", "-n", "-o", ".venv/ready", "ablation", f"NOTE={note}", "TRAIN=my data.json"]
    recipe = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    (line,) = (line for line in recipe.splitlines() if "experiments" in line)
    assert shlex.split(line)[-4:] == ["--note", note, "--train", "my data.json"]


@pytest.mark.parametrize(
    ("scores", "last_step"), [([4, 4.9, 50, 50], 6), ([4, 5.1, 5, 5], 12), ([10, 10, 4, 4], 12)]
)
def test_a_run_that_is_low_and_flat_stops_for_good(tmp_path, monkeypatch, scores, last_step):
    monkeypatch.setattr(learning, "JUDGED_AT", 6)
    monkeypatch.setattr(learning, "OVER_STEPS", 3)
    scores = iter(scores)
    task = {"evaluate": lambda _: {"f1": next(scores)}, "is_hopeless": learning.is_not_learning}
    for _ in range(2):
        assert train(tmp_path, {"evaluate_every": 3}, **task).history[-1]["step"] == last_step


def test_the_as_readers_models_vary_in_all_that_the_user_has_not_set():
    members = cloze_sweep.members_for(BENCHMARKS["cbt-cn"], "paper", 6, asked=["units"])
    assert members[0] == members[5] == {} and not any("units" in member for member in members)
    assert {member["learning_rate"] for member in members[1:5]} == {0.001, 0.0005}
