"""Files of predicted answers: SQuAD's JSON object, or a table that a spreadsheet opens."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from carc_tf.examples import Example
from carc_tf.formats.json_layouts import is_json, json_values
from carc_tf.formats.records import as_id, as_text, claim_id, with_ids
from carc_tf.formats.spreadsheets import ID, PREDICTED, QUESTION, read_sheet, sheet_records
from carc_tf.formats.tables import Table, csv_text, heading_key, read_table
from carc_tf.formats.text import naming, placing, read_text
from reader_core.errors import InputError
from reader_core.files import write_text

_ANSWER_KEYS = ("predicted_answer", "prediction_text", "prediction", "answer")
_NOT_PREDICTIONS = "this looks like a file of questions, not of predictions"

_Entry = tuple[str, Any, Any]  # place, id and answer, unchecked


class ScoredAnswer(Protocol):
    @property
    def answer(self) -> str: ...

    @property
    def score(self) -> float: ...


def read_predictions(path: str | os.PathLike[str]) -> dict[str, str]:
    """Answers by question id, from JSON, JSON Lines, CSV or TSV, gzipped or not."""
    path = Path(path)
    predictions = {}
    places: dict[str, str] = {}
    with naming(path):
        text = read_text(path)
        entries = _json_entries(text) if is_json(path, text) else _table_entries(text)
        for place, given_id, answer in entries:
            with placing(place):
                if not (identifier := as_id(given_id)):
                    raise InputError("the prediction has no id")
                predictions[identifier] = as_text("answer", answer)
            claim_id(identifier, place, places)
        if not predictions:
            raise InputError("the file has no predictions")
    return predictions


def check_predictions_path(
    path: str | os.PathLike[str], source: str | os.PathLike[str] | None = None
) -> None:
    """Refuse, before any work is done, a path that `write_predictions` would refuse."""
    path = Path(path)
    with naming(path):
        if path.suffix.lower() not in (".json", ".csv"):
            raise InputError("the name of a predictions file must end in .json or .csv")
        if path.is_dir():
            raise InputError("this is a folder, not a file")
        if source is not None and path.resolve() == Path(source).resolve():
            raise InputError("the predictions would replace the questions; choose another name")


def write_predictions(
    path: str | os.PathLike[str],
    examples: Sequence[Example],
    answers: Sequence[ScoredAnswer],
    source: str | os.PathLike[str],
) -> None:
    """Write `answers[i]` for `examples[i]`, which were read from the file `source`."""
    check_predictions_path(path, source)
    path = Path(path)
    by_id = {example.id: answer for example, answer in zip(examples, answers, strict=True)}
    if path.suffix.lower() == ".json":
        texts = {identifier: answer.answer for identifier, answer in by_id.items()}
        text = json.dumps(texts, ensure_ascii=False, indent=1) + "\n"
    else:
        text = csv_text(_answered_rows(_source_sheet(Path(source)) or _as_sheet(examples), by_id))
    with naming(path):
        write_text(path, text)


def _json_entries(text: str) -> Iterator[_Entry]:
    for place, value in json_values(text):
        if isinstance(value, list):
            yield from (_listed(item, f"{place}[{index}]") for index, item in enumerate(value))
        elif not isinstance(value, dict) or "id" in value:
            yield _listed(value, place or "top level")
        elif isinstance(value.get("data"), list):
            raise InputError(_NOT_PREDICTIONS)
        else:
            for key, answer in value.items():
                yield f"{place}, key {key!r}".lstrip(", "), key, answer


def _listed(item: Any, place: str) -> _Entry:
    fields = item if isinstance(item, dict) else {}
    key = next((key for key in _ANSWER_KEYS if key in fields), None)
    if "question" in fields and key in (None, "answer"):
        raise InputError(_NOT_PREDICTIONS)
    if key is None:
        raise InputError(f'{place}: expected an object with "id" and "prediction_text"')
    return place, fields.get("id"), fields[key]


def _table_entries(text: str) -> Iterator[_Entry]:
    table = read_table(text, required=(ID, _ANSWER_KEYS)).without_formula_guards()
    # Beside a question, a plain "answer" is the gold one, and would score 100.
    if table.find(QUESTION) is not None and table.find(_ANSWER_KEYS[:-1]) is None:
        raise InputError(_NOT_PREDICTIONS)
    columns = table.rows, table.cells(ID), table.cells(_ANSWER_KEYS)
    for (place, _), identifier, answer in zip(*columns, strict=True):
        if identifier.strip() or answer.strip():
            yield place, identifier, answer


def _source_sheet(source: Path) -> Table | None:
    if not source.is_file():  # a pipe can't be read a second time
        return None
    with naming(source):
        text = read_text(source)
        return None if is_json(source, text) else read_sheet(text)


def _as_sheet(examples: Sequence[Example]) -> Table:
    most_answers = max((len(example.answers) for example in examples), default=0)
    gold = ["answer" if n == 1 else f"answer_{n}" for n in range(1, most_answers + 1)]
    rows = []
    for example in examples:
        padding = [""] * (most_answers - len(example.answers))
        cells = [example.id, example.context, example.question, *example.answers, *padding]
        rows.append((example.id, cells))
    return Table(["id", "context", "question", *gold], rows)


def _answered_rows(sheet: Table, answers: Mapping[str, ScoredAnswer]) -> Iterator[list[str]]:
    """The header and every row, with the ids that `read_predictions` needs."""
    header = sheet.header.copy()
    id_at = _place_column(header, "id", sheet.find(ID))
    answer_at = _place_column(header, "predicted_answer", sheet.find(PREDICTED))
    # Only the column right after earlier predictions is our score; any other is the user's own.
    keys = [heading_key(heading) for heading in header]
    is_ours = keys[answer_at + 1 : answer_at + 2] in (["score"], ["predictedscore"])
    score_heading = "predicted_score" if "score" in keys else "score"
    score_at = _place_column(header, score_heading, answer_at + 1 if is_ours else None)
    yield header
    for (_, cells), record in zip(sheet.rows, with_ids(sheet_records(sheet)), strict=True):
        row = cells + [""] * (len(header) - len(cells))
        if (answer := answers.get(record.id)) is not None:
            row[id_at], row[answer_at] = record.id, answer.answer
            row[score_at] = f"{answer.score:.6g}"
        else:
            row[answer_at] = row[score_at] = ""
        yield row


def _place_column(header: list[str], heading: str, index: int | None) -> int:
    """`index`, or else that of a new column at the end of `header`."""
    if index is not None:
        return index
    header.append(heading)
    return len(header) - 1
