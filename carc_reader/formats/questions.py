"""Reading a file of questions, whichever layout it has."""

import dataclasses
import os
from collections import Counter
from collections.abc import Mapping
from typing import Any

from carc_reader.examples import Example
from carc_reader.formats.answers import answers_of
from carc_reader.formats.fields import as_text, by_field, fields_among, listing
from carc_reader.formats.json_layouts import json_questions
from carc_reader.formats.sources import Source, claim_id
from reader_core.errors import InputError, naming, require_path
from reader_core.files import value_digest
from reader_core.text.tokens import is_blank

NEEDS = ("context",), ("question",)
NO_PASSAGE = "(none)"  # the context of a question that is asked of documents, or only scored


def read_examples(path: str | os.PathLike[str], *, need_answers: bool = False) -> list[Example]:
    """Read JSON or JSON Lines, CSV or TSV, gzipped or not, or a workbook.

    Empty questions, which published data sets do have, are left out with a warning. Whatever
    else stands in the way raises `InputError` with the file, the place and the cause.
    """
    return read_questions(path, need_answers)[0]


def read_questions(
    path: object, need_answers: bool = False, need_passages: bool = True
) -> tuple[list[Example], Source]:
    with naming(path := require_path(path, "data file")):
        source = Source(path, NEEDS if need_passages else NEEDS[1:])
        records = list(source.table.records()) if source.table else []
        records += [each for place, value in source.values for each in json_questions(value, place)]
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
    contexts: dict[str, str] = {}
    made_up: Counter[str] = Counter()
    for place, values in records:
        with naming(place):
            if not need_passages and not str(by_field(values).get("context") or "").strip():
                values = values | {"context": NO_PASSAGE}
            example = _example(place, values, contexts, made_up)
        if example is None:
            source.doubt("empty questions left out", place)
        elif "annotation_id" in values and (earlier := examples.get(example.id)):
            # Label Studio's flat exports have a row for each labeller of a question.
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


def _example(
    place: str, values: Mapping[str, Any], contexts: dict[str, str], made_up: Counter[str]
) -> Example | None:
    fields = by_field(values)
    if is_blank(question := as_text("question", fields["question"])):
        return None
    if "context" not in fields:
        raise InputError(f'the question has no "context", only {listing(values)}')
    if is_blank(context := as_text("context", fields["context"])):
        raise InputError("the context is empty; in a spreadsheet, unmerge cells and fill them down")
    context = contexts.setdefault(context, context)  # one copy for all its questions
    if not (identifier := as_text("id", fields.get("id")).strip()):
        # Named by its content, it keeps its id when rows are sorted or added. The letter stops a
        # spreadsheet from reading an id such as 12e345 as a number.
        identifier = "q" + value_digest(context.split(), question.split())[:12]
        made_up[identifier] += 1
        identifier += f"-{made_up[identifier]}" * (made_up[identifier] > 1)
    pairs, unanswerable = answers_of(values, context)
    answers, starts = zip(*pairs, strict=True) if pairs else ((), ())
    about: dict[str, Any] = {
        "unanswerable": unanswerable,
        "title": str(fields.get("title") or ""),
        "place": place,
    }
    return Example(identifier, question, context, answers, starts, **about)
