"""Examples from rows, whether a file or a program gives them."""

import reprlib
from collections import Counter
from collections.abc import Mapping
from typing import Any

from carc_reader.data_files.rows.answers import answers_of
from carc_reader.data_files.rows.fields import as_text, by_field, listing
from carc_reader.data_files.rows.given import given_rows
from carc_reader.data_files.rows.label_studio import flat_rows
from carc_reader.examples import Example
from reader_core.errors import InputError, naming
from reader_core.files.digests import value_digest
from reader_core.text.tokens import is_blank


class ExampleMaker:
    """Makes the examples of one data set from its rows."""

    def __init__(self) -> None:
        self._contexts: dict[str, str] = {}
        self._made_up: Counter[str] = Counter()

    def example(self, values: Mapping[str, Any], place: str) -> Example:
        fields = by_field(values)
        if "question" not in fields:
            raise InputError(f'no "question" among the keys {listing(values)}')
        if "context" not in fields:
            raise InputError(f'the question has no "context", only {listing(values)}')
        question = as_text("question", fields["question"])
        if is_blank(context := as_text("context", fields["context"])):
            raise InputError(
                "the context is empty; in a spreadsheet, unmerge cells and fill them down"
            )
        context = self._contexts.setdefault(context, context)  # one copy for all its questions
        identifier = as_text("id", fields.get("id")).strip() or self._make_up_id(question, context)
        pairs, unanswerable = answers_of(values, context)
        answers, starts = zip(*pairs, strict=True) if pairs else ((), ())
        about: dict[str, Any] = {
            "unanswerable": unanswerable,
            "title": str(fields.get("title") or ""),
            "place": place,
        }
        return Example(identifier, question, context, answers, starts, **about)

    def _make_up_id(self, question: str, context: str) -> str:
        """Named by its content, a question keeps its id when rows are sorted or added. The letter
        stops a spreadsheet from reading an id such as 12e345 as a number."""
        name = "q" + value_digest(context.split(), question.split())[:12]
        self._made_up[name] += 1
        return name if self._made_up[name] == 1 else f"{name}-{self._made_up[name]}"


def as_examples(given: Any) -> list[Example]:
    """A program's examples, or its one. A dict is read as a file's row is, and a dict of lists,
    such as a slice of a Hugging Face data set or a batch of tensors, as their columns."""
    maker, examples = ExampleMaker(), []
    for index, row in enumerate(given_rows(given)):
        if isinstance(row, dict):
            with naming(place := f"examples[{index}]"):
                [(_, values)] = flat_rows([(place, row)])
                row = maker.example(values, place)
        elif not isinstance(row, Example):
            raise InputError(
                "expected an Example(id, question, context, answers) or a dict of these, "
                f"not {reprlib.repr(row)}; read_examples(path) gives a file's"
            )
        examples.append(row)
    return examples
