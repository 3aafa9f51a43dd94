"""Files of predicted answers: SQuAD's JSON object, or a table that a spreadsheet opens."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from carc_reader.documents import Evidence
from carc_reader.examples import Example
from carc_reader.formats.fields import as_text, by_field, fields_among, key_of
from carc_reader.formats.sources import Source, claim_id
from carc_reader.formats.tables import Table
from carc_reader.reading import Answer
from reader_core.errors import InputError, naming
from reader_core.files import write_text
from reader_core.text.formulas import for_excel

_EVIDENCE = "source", "place", "sentence"
_NOT_PREDICTIONS = "this looks like a file of questions, not of predictions"


def read_predictions(path: str | os.PathLike[str]) -> dict[str, str]:
    """Answers by question id, from any format that questions come in."""
    predictions = {}
    places: dict[str, str] = {}
    with naming(path):
        source = Source(Path(path), needs=[("id",), ("prediction", "answer")])
        for place, values in source.table.records() if source.table else _json_records(source):
            fields = by_field({"context": None} | values) if isinstance(values, dict) else {}
            if "question" in fields and "prediction" not in fields:  # its gold would score 100
                raise InputError(_NOT_PREDICTIONS)
            with naming(place):
                if fields.keys().isdisjoint(("prediction", "answer")):
                    raise InputError('expected an object with "id" and "prediction_text"')
                answer = as_text("answer", fields.get("prediction", fields.get("answer")))
                if not (identifier := as_text("id", fields.get("id")).strip()):
                    if source.table and not answer.strip():
                        continue
                    raise InputError("the prediction has no id")
            claim_id(identifier, place, places)
            predictions[identifier] = answer
        if not predictions:
            raise InputError("the file has no predictions")
    source.warn()
    return predictions


def write_predictions(
    path: Path, examples: Sequence[Example], answers: Sequence[Answer], sheet: Table | None
) -> None:
    """Write `answers[i]` for `examples[i]`. A CSV keeps the `sheet` that they were read from."""
    if path.suffix.lower() == ".json":
        texts = {each.id: found.answer for each, found in zip(examples, answers, strict=True)}
        write_text(path, json.dumps(texts, ensure_ascii=False, indent=1) + "\n")
    else:
        write_text(path, for_excel(_answered(sheet or _as_sheet(examples), examples, answers)))


def _json_records(source: Source) -> Iterator[tuple[str, Any]]:
    for place, value in source.values:
        if isinstance(value, list):
            yield from ((f"{place}[{index}]", item) for index, item in enumerate(value))
        elif not isinstance(value, dict) or (len(value) < 100 and "id" in by_field(value)):
            yield place or "top level", value
        elif isinstance(value.get("data"), list):
            raise InputError(_NOT_PREDICTIONS)
        else:
            for key, answer in value.items():
                yield f"{place}, key {key!r}".lstrip(", "), {"id": key, "answer": answer}


def _as_sheet(examples: Sequence[Example]) -> Table:
    most_answers = max((len(example.answers) for example in examples), default=0)
    gold = ["answer" if n == 1 else f"answer_{n}" for n in range(1, most_answers + 1)]
    rows = [(x.place, [x.id, x.context, x.question, *x.answers]) for x in examples]
    return Table(["id", "context", "question", *gold], rows)


def _answered(
    sheet: Table, examples: Sequence[Example], answers: Sequence[Answer]
) -> Iterator[list[str]]:
    """The header and every row, with the ids that `read_predictions` needs."""
    header = sheet.header.copy()

    def column(heading: str) -> int:
        if key_of(heading) not in map(key_of, header):
            header.append(heading)
        return list(map(key_of, header)).index(key_of(heading))

    id_at, answer_at = (
        column(fields_among(tuple(header)).get("id", "id")),
        column("predicted_answer"),
    )
    # Only a score right after earlier predictions is ours; any other is the user's own.
    others = (name for at, name in enumerate(header) if at != answer_at + 1)
    score_at = column("predicted_score" if "score" in map(key_of, others) else "score")
    has_evidence = any(isinstance(found, Evidence) for found in answers)
    evidence_at = {name: column(f"predicted_{name}") for name in _EVIDENCE if has_evidence}
    yield header
    by_place = {each.place: (each.id, found) for each, found in zip(examples, answers, strict=True)}
    for place, cells in sheet.rows:
        row = cells + [""] * (len(header) - len(cells))
        row[answer_at] = row[score_at] = ""
        if place in by_place:
            row[id_at], found = by_place[place]
            row[answer_at], row[score_at] = found.answer, f"{found.score:.6g}"
            for name, at in evidence_at.items():
                row[at] = getattr(found, name)
        yield row
