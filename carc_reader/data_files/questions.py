"""Reading a file of questions, whichever layout it has."""

import dataclasses
import os

from carc_reader.data_files.json_layouts import json_questions
from carc_reader.data_files.making import ExampleMaker
from carc_reader.data_files.rows.fields import as_text, by_field, fields_among, listing
from carc_reader.data_files.rows.label_studio import flat_rows
from carc_reader.data_files.sources import Source, claim_id
from carc_reader.examples import Example
from reader_core.errors import InputError, naming, require_path
from reader_core.text.tokens import is_blank

NEEDS = ("context",), ("question",)
NO_PASSAGE = "(none)"  # the context of a question that is asked of documents, or only scored


def read_examples(path: str | os.PathLike[str], *, need_answers: bool = False) -> list[Example]:
    """Read `path`: JSON or JSON Lines, CSV or TSV, gzipped or not, or a workbook.

    Empty questions, which published data sets do have, are left out with a warning. Whatever
    else stands in the way raises `InputError` with the file, the place and the cause.

    With `need_answers`, a file that has none is refused.
    """
    return read_questions(path, need_answers)[0]


def read_questions(
    path: object, need_answers: bool = False, need_passages: bool = True
) -> tuple[list[Example], Source]:
    with naming(path := require_path(path, "data file")):
        source = Source(path, NEEDS if need_passages else NEEDS[1:])
        records = list(source.table.records()) if source.table else []
        records += [
            record for place, value in source.values for record in json_questions(value, place)
        ]
        examples = _examples(records, source, need_passages)
        names = dict.fromkeys(name for _, values in records for name in values)
        has_answers = "answer" in fields_among(tuple(names)) or any(x.answers for x in examples)
        if need_answers and not has_answers:
            raise InputError(f'there is no "answer" field, only {listing(names)}')
    source.warn()
    return examples, source


def _examples(
    records: list[tuple[str, dict]], source: Source, need_passages: bool
) -> list[Example]:
    examples: dict[str, Example] = {}
    places: dict[str, str] = {}
    maker = ExampleMaker()
    for place, values in flat_rows(records):
        with naming(place):
            fields = by_field(values)
            if is_blank(as_text("question", fields["question"])):
                source.doubt("empty questions left out", place)
                continue
            if not need_passages and not str(fields.get("context") or "").strip():
                values = values | {"context": NO_PASSAGE}
            example = maker.example(values, place)
        earlier = examples.get(example.id)
        if "annotation_id" in values and earlier and earlier.asks_as(example):
            # Label Studio's flat exports have a row for each annotator of a question.
            answers, starts = earlier.answers + example.answers, earlier.starts + example.starts
            examples[example.id] = dataclasses.replace(earlier, answers=answers, starts=starts)
        else:
            claim_id(example.id, place, places)
            examples[example.id] = example
    if not examples:
        raise InputError(
            f"{records[0][0]}: the question is empty" if records else "the file has no questions"
        )
    return list(examples.values())
