"""The report of one of CARC's experiments."""

import re
from pathlib import Path
from statistics import fmean, stdev
from urllib.parse import quote

from experiments import pictures
from experiments.reports import figures, latex, method, verdicts, writing
from experiments.reports.figures import OURS, PAPER, Dot
from experiments.reports.statistics import estimate, evaluations
from experiments.reports.verdicts import Runs, style_of
from experiments.reports.writing import Figure, Numbers, Row, as_text
from experiments.sweeps.learning import is_not_learning
from experiments.sweeps.records import ANSWERS, Record, unpack
from experiments.tables.carc import EXPERIMENTS
from experiments.tables.declarations import NOT_GIVEN, WHOLE_MODEL, Experiment, gains_in, scores_in
from reader_core.comparing.intervals import Estimate

_SCORES, _GAINS = ("EM", "F1"), ("Δ EM", "Δ F1")


def write(sweep: Record, runs: Runs, folder: Path) -> list[str]:
    """Write the CSVs, the LaTeX and the figures, and return the Markdown's paragraphs."""
    experiment = EXPERIMENTS.get(sweep["experiment"]) or Experiment.from_record(sweep["declared"])
    earlier = method.earlier_recipe(experiment, sweep, runs)
    experiment = experiment.with_rows(list(runs))
    whole = {
        label: records
        for label, records in runs.items()
        if [run["status"] for run in records] == ["finished"] * len(sweep["seeds"])
    }
    measured = {label: _measured(experiment, label, whole) for label in whole}
    caveats = verdicts.caveats(experiment, sweep, runs)

    ours, published = _rows(experiment, runs, measured), _published_rows(experiment)
    caption = _caption(experiment, sweep, earlier, caveats)
    latex.write([ours, published], caption, folder.name, folder / "table.tex")
    by_seed = {label: _by_seed(records) for label, records in whole.items() if len(records) > 1}
    writing.write_csv(_numbers(experiment, runs, measured, by_seed), folder / "table.csv")
    writing.write_csv(_curve_numbers(runs), folder / "curves.csv")
    with pictures.styled():
        names = {OURS: f"Ours at {sweep['steps']:,} steps, with 95% intervals"}
        curves = figures.curves(experiment, runs)
        dots = figures.dots(_dots(experiment, measured), names)
        for name, picture in (("curves", curves), ("table", dots)):
            if picture and earlier:  # a figure travels without its report
                picture.suptitle("By an earlier recipe")
            pictures.save(picture, folder / name)

    for row, label in zip(ours, runs, strict=True):
        if _status(label, runs, measured) in ("finished", "unfinished"):
            row["Best on dev"] = _best_in_words(runs[label])
        if steps := _stopped_at(runs[label]):
            row["Not learning"] = f"stopped at {', '.join(f'{step:,}' for step in steps)}"
    claims = [verdicts.judge(claim, whole, sweep) for claim in experiment.claims]
    return [
        f"# {as_text(experiment.title)}",
        f"**{as_text(earlier)}**" if earlier else "",
        writing.markdown([*ours, *published]),
        "Figures are the last step's, on dev unless marked, with 95% bootstrap intervals over "
        f"questions and seeds. Differences are paired. {as_text(experiment.note)}".strip(),
        writing.markdown([{"Row": label, **entries} for label, entries in by_seed.items()])
        if by_seed
        else "",
        "A spread is the seeds' standard deviation." if by_seed else "",
        caveats,
        writing.markdown(claims) if claims else "",
        "![Dev scores against steps](curves.png)" if curves else "",
        "![The table's scores, with their intervals](table.png)" if dots else "",
        method.markdown(sweep, runs),
        _links_to_answers(folder),
    ]


def _caption(experiment: Experiment, sweep: Record, earlier: str, caveats: str) -> str:
    about = re.sub(r"^(Table|Figures) [^:]+: ", "", experiment.title)  # LaTeX numbers its own
    sentences = [
        f"{about[:1].upper()}{about[1:]} (dev set; {method.training(sweep)}).",
        f"{sweep['note'].rstrip('.')}." if sweep["note"] else "",
        earlier,
        "" if sweep["budget"] == "paper" else caveats,
    ]
    return " ".join(filter(None, sentences))


def _measured(experiment: Experiment, label: str, whole: Runs) -> dict[str, Figure]:
    records, entries = whole[label], {}
    for measure in experiment.columns:
        # Not every stored record has capped answers.
        if not measure.startswith("capped") or all(measure in run["questions"] for run in records):
            entries[measure] = Figure(estimate(records, measure), style_of(measure))
    has_base = experiment.base in whole and label != experiment.base
    if has_base and not verdicts.unlike([label, experiment.base], whole):
        for name, measure in zip(_GAINS, _SCORES, strict=True):
            gain = estimate(records, measure) - estimate(whole[experiment.base], measure)
            entries[name] = Figure(gain, "+.1f")
    return entries


def _by_seed(records: list[Record]) -> dict[str, Figure]:
    """Each seed's EM and F1, and their spread."""
    entries = {}
    for measure in _SCORES:
        scores = {
            run["settings"]["seed"]: unpack(run["questions"][measure]).mean() for run in records
        }
        for seed, score in scores.items():
            entries[f"{measure} seed {seed}"] = Figure(Estimate.bare(score))
        entries[f"{measure} spread"] = Figure(Estimate.bare(stdev(scores.values())), ".2f")
    return entries


def _stopped_at(records: list[Record]) -> list[int]:
    """The last steps of the runs that stopped by themselves."""
    ends = ((run["history"][-1]["step"], run) for run in records if run["status"] == "finished")
    return [
        step
        for step, run in ends
        if step < run["settings"]["steps"] and is_not_learning(run["history"])
    ]


def _status(label: str, runs: Runs, measured: dict[str, dict[str, Figure]]) -> str:
    if label in measured:
        return "finished"
    statuses = {run["status"] for run in runs[label]}
    return "diverged" if "diverged" in statuses else "unfinished" if statuses else "not run"


def _rows(experiment: Experiment, runs: Runs, measured: dict[str, dict[str, Figure]]) -> list[Row]:
    has_paper, rows = any(row.paper != NOT_GIVEN for row in experiment.rows), []
    for row in experiment.rows:
        status = dict.fromkeys(
            () if measured else experiment.columns, ""
        )  # keeps the columns' order
        status[experiment.columns[0]] = _status(row.label, runs, measured)
        paper = {"The paper": row.paper} if has_paper else {}
        rows.append(Row({"Row": row.label, **measured.get(row.label, status), **paper}))
    return rows


def _published_rows(experiment: Experiment) -> list[Row]:
    rows: list[Row] = []
    for name, text in experiment.published:
        rows.append({"Row": name if (name, text) == WHOLE_MODEL else f"{name} (published)"})
        pair = scores_in(text)
        rows[-1].update(_bare(_SCORES, pair) if pair else {"The paper": text})
    return rows


def _bare(names: tuple[str, str], pair: tuple[float, float] | None) -> dict[str, Figure]:
    return {name: Figure(Estimate.bare(x)) for name, x in zip(names, pair or (), strict=False)}


def _best(records: list[Record]) -> tuple[float, float, list[int]]:
    """The mean EM and F1 of each seed's best step, and those steps."""
    best = [max(evaluations(run), key=lambda line: line["dev"]["f1"]) for run in records]
    em, f1 = (fmean(line["dev"][name] for line in best) for name in ("exact_match", "f1"))
    return em, f1, [line["step"] for line in best]


def _best_in_words(records: list[Record]) -> str:
    em, f1, steps = _best(records)
    return f"{em:.1f} / {f1:.1f} at {', '.join(f'{step:,}' for step in steps)}"


def _numbers(
    experiment: Experiment,
    runs: Runs,
    measured: dict[str, dict[str, Figure]],
    by_seed: dict[str, dict[str, Figure]],
) -> list[Numbers]:
    rows: list[Numbers] = []
    for row in experiment.rows:
        label = row.label
        best = _best(runs[label])[:2] if label in measured else None
        status = "not learning" if _stopped_at(runs[label]) else _status(label, runs, measured)
        rows.append(
            {"Row": label, "Status": status}
            | measured.get(label, {})
            | by_seed.get(label, {})
            | _bare(("best EM", "best F1"), best)
            | _bare(("paper EM", "paper F1"), scores_in(row.paper))
            | _bare(("paper Δ EM", "paper Δ F1"), gains_in(row.paper))
        )
    for name, text in experiment.published:
        rows.append({"Row": name, "Status": "published"} | _bare(_SCORES, scores_in(text)))
    return rows


def _curve_numbers(runs: Runs) -> list[Numbers]:
    return [
        {"Row": label, "seed": run["settings"]["seed"], "step": line["step"]}
        | {"EM": line["dev"]["exact_match"], "F1": line["dev"]["f1"]}
        for label, records in runs.items()
        for run in records
        for line in evaluations(run)
    ]


def _dots(experiment: Experiment, measured: dict[str, dict[str, Figure]]) -> dict[str, list[Dot]]:
    """Gains over the base where the paper gives those, and otherwise the scores themselves."""
    gains = [(row.label, PAPER, pair) for row in experiment.rows if (pair := gains_in(row.paper))]
    names, published = _SCORES, figures.published_scores(experiment)
    if gains and experiment.base in measured:
        names, published = _GAINS, gains
    return {
        name: [
            Dot(row, OURS, entries[name].estimate)
            for row, entries in measured.items()
            if name in entries
        ]
        + [Dot(row, whose, Estimate.bare(pair[at])) for row, whose, pair in published]
        for at, name in enumerate(names)
    }


def _links_to_answers(folder: Path) -> str:
    paths = [path.relative_to(folder) for path in sorted(folder.glob(f"**/{ANSWERS}"))]
    links = (
        f"[{as_text(path.parent.name or ANSWERS)}]({quote(path.as_posix())})" for path in paths
    )
    return f"The last step's dev answers, for `carc compare`: {', '.join(links)}." if paths else ""
