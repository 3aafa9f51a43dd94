"""Files of predicted answers: SQuAD's JSON object, or a table that a spreadsheet opens."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from carc_reader.data_files.questions import NO_PASSAGE
from carc_reader.data_files.rows.answers import first_answer, parsed
from carc_reader.data_files.rows.fields import as_text, by_field, fields_among, key_of
from carc_reader.data_files.sources import Source, claim_id
from carc_reader.data_files.spreadsheets import Table
from carc_reader.documents import Evidence
from carc_reader.examples import Example
from carc_reader.reading import Answer
from carc_reader.scoring import question_scores
from reader_core.errors import InputError, naming
from reader_core.files.formulas import for_excel
from reader_core.files.writing import write_text

_EVIDENCE = "source", "place", "sentence"
_NOT_PREDICTIONS = "this looks like a file of questions, not of predictions"


def read_predictions(path: str | os.PathLike[str]) -> dict[str, str]:
    """Answers by question id, from any format that questions come in. Of a list, the first."""
    predictions: dict[str, str] = {}
    places: dict[str, str] = {}
    has_text = False
    with naming(path):
        source = Source(Path(path), needs=[("id",), ("prediction", "answer")])
        records = source.table.records() if source.table else _json_records(source.values)
        for place, values in records:
            fields = by_field({"context": None} | values) if isinstance(values, dict) else {}
            if "question" in fields and "prediction" not in fields:  # its gold would score 100
                raise InputError(_NOT_PREDICTIONS)
            with naming(place):
                if fields.keys().isdisjoint(("prediction", "answer")):
                    raise InputError('expected an object with "id" and "prediction_text"')
                predicted = fields.get("prediction", fields.get("answer"))
                if source.table and "predicted_answer" not in values:  # ours holds no lists
                    predicted = parsed(predicted)
                answer = as_text("answer", predicted := first_answer(predicted))
                has_text |= isinstance(predicted, str)
                if not (identifier := as_text("id", fields.get("id")).strip()):
                    if source.table and not answer.strip():
                        continue
                    raise InputError("the prediction has no id")
            if predictions.get(identifier) != answer:  # a question may have several rows
                claim_id(identifier, place, places)
            predictions[identifier] = answer
        if not predictions:
            raise InputError("the file has no predictions")
        if not has_text:
            raise InputError("no prediction is text: this looks like a file of scores or positions")
    source.warn()
    return predictions


def write_predictions(
    path: Path, examples: Sequence[Example], answers: Sequence[Answer], sheet: Table | None
) -> None:
    """Write `answers[i]` for `examples[i]`. A CSV keeps the `sheet` that they were read from."""
    if path.suffix.lower() == ".json":
        texts = {
            example.id: answer.answer for example, answer in zip(examples, answers, strict=True)
        }
        write_text(path, json.dumps(texts, ensure_ascii=False, indent=1) + "\n")
    else:
        write_text(path, for_excel(_answered(sheet or _as_sheet(examples), examples, answers)))


def _json_records(values: list[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    for place, value in values:
        if isinstance(value, list):
            yield from ((f"{place}[{index}]", item) for index, item in enumerate(value))
        elif not isinstance(value, dict) or (len(value) < 100 and "id" in by_field(value)):
            yield place or "top level", value
        elif isinstance(value.get("data"), list):
            raise InputError(_NOT_PREDICTIONS)
        elif isinstance(value.get("predictions"), list | dict):
            yield from _json_records([(f"{place}, predictions".lstrip(", "), value["predictions"])])
        else:
            for key, answer in value.items():
                yield f"{place}, key {key!r}".lstrip(", "), {"id": key, "answer": answer}


def _as_sheet(examples: Sequence[Example]) -> Table:
    most_answers = max((len(example.answers) for example in examples), default=0)
    gold = ["answer" if n == 1 else f"answer_{n}" for n in range(1, most_answers + 1)]
    header = ["id", "context", "question", *gold]
    if any(example.unanswerable for example in examples):
        header.append("is_impossible")

    def cells(x: Example) -> list[str]:
        answers = [*x.answers, *[""] * (most_answers - len(x.answers))]
        context = "" if x.context == NO_PASSAGE else x.context
        return [x.id, context, x.question, *answers, str(x.unanswerable).lower()][: len(header)]

    return Table(header, [(example.place, cells(example)) for example in examples])


def _answered(
    sheet: Table, examples: Sequence[Example], answers: Sequence[Answer]
) -> Iterator[list[str]]:
    """The header and every row, with the ids that `read_predictions` needs."""
    results = [_results(*pair) for pair in zip(examples, answers, strict=True)]
    header, columns = _columns(sheet.header, {name for result in results for name in result})
    by_place = {example.place: result for example, result in zip(examples, results, strict=True)}
    # The rows of a question's other annotators are known only by its id.
    by_id = {result["id"]: result for result in results}
    yield header
    for place, cells in sheet.rows:
        row = cells + [""] * (len(header) - len(cells))
        identifier = row[columns["id"]]
        result = by_place.get(place) or by_id.get(identifier.strip(), {"id": identifier})
        for name, at in columns.items():
            row[at] = result.get(name, "")
        yield row


def _results(example: Example, answer: Answer) -> dict[str, str]:
    results = {"id": example.id, "answer": answer.answer, "score": f"{answer.score:.6g}"}
    if example.answers or example.unanswerable:
        results["f1"] = f"{100 * question_scores(example, answer.answer).f1:.4g}"
    if isinstance(answer, Evidence):
        results |= {name: getattr(answer, name) for name in _EVIDENCE}
    return results


def _columns(given: list[str], wanted: set[str]) -> tuple[list[str], dict[str, int]]:
    """The new header, and where each result goes. That takes in all the columns of an earlier
    run, wanted or not, so that none of its results stays beside a new answer."""
    header, keys = given.copy(), list(map(key_of, given))
    headings = {"id": fields_among(tuple(given)).get("id", "id")}
    headings |= {name: f"predicted_{name}" for name in ("answer", "score", "f1", *_EVIDENCE)}
    # A score right after earlier predictions is ours, as is an F1 after them, and no other.
    answer_at = keys.index("predictedanswer") if "predictedanswer" in keys else len(keys)
    theirs = {"score": keys[: answer_at + 1] + keys[answer_at + 2 :], "f1": keys[:answer_at]}
    for name, others in theirs.items():
        if name not in others and key_of(headings[name]) not in keys:
            headings[name] = name
    columns = {}
    for name, heading in headings.items():
        if key_of(heading) in keys:
            columns[name] = keys.index(key_of(heading))
        elif name in wanted:
            columns[name] = len(header)
            header.append(heading)
    return header, columns
