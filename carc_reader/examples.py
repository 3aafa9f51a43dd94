"""A question about a passage, as a file or a program gives it."""

import numbers
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from carc_reader.rows.answers import answers_of, listed
from carc_reader.rows.fields import as_text, by_field, listing
from carc_reader.rows.label_studio import flat_rows
from reader_core.errors import InputError, naming, require_text
from reader_core.files import value_digest
from reader_core.text.tokens import is_blank


@dataclass(frozen=True, slots=True)
class Example:
    """One question. `starts[i]` is where the file says `answers[i]` begins, if it says so.

    It is `unanswerable` if its file marks it so, and `place` is where it stands there. Passages
    with one `title` are of one article.
    """

    id: str
    question: str
    context: str
    answers: tuple[str, ...] = ()
    starts: tuple[int | None, ...] = ()
    unanswerable: bool = field(default=False, compare=False, repr=False, kw_only=True)
    title: str = field(default="", compare=False, repr=False, kw_only=True)
    place: str = field(default="", compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        for name in ("question", "context"):
            if is_blank(require_text(name, getattr(self, name))):
                raise InputError(f"the {name} is empty")
        answers = tuple(require_text("answer", each) for each in several(self.answers))
        object.__setattr__(self, "answers", answers)
        object.__setattr__(self, "starts", tuple(map(_start, several(self.starts))))

    def asks_as(self, other: "Example") -> bool:
        return (self.question, self.context) == (other.question, other.context)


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
    which is a slice of a Hugging Face data set, as their columns."""
    maker, examples = ExampleMaker(), []
    for index, each in enumerate(_rows(given)):
        if isinstance(each, Mapping):
            with naming(place := f"examples[{index}]"):
                [(_, values)] = flat_rows([(place, _named(each))])
                each = maker.example(values, place)
        elif not isinstance(each, Example):
            raise InputError(
                "expected an Example(id, question, context, answers) or a dict of these, "
                f"not {reprlib.repr(each)}; read_examples(path) gives a file's"
            )
        examples.append(each)
    return examples


def _rows(given: Any) -> Iterable:
    questions = by_field(_named(given)).get("question") if isinstance(given, Mapping) else None
    if isinstance(questions, list | tuple | np.ndarray):
        columns = {name: listed(column) for name, column in given.items()}
        if len(set(map(len, columns.values()))) > 1:
            raise InputError("the columns of the examples differ in length")
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return [None] if given is None else several(given)


def _named(values: Mapping) -> dict[str, Any]:
    return {str(name): value for name, value in values.items()}


def counted(examples: Sequence[Example]) -> str:
    """How many they are, and where the first few stand."""
    places = "; ".join(each.place or f"id {each.id!r}" for each in examples[:3])
    return f"{len(examples):,} ({places}{'; …' if len(examples) > 3 else ''})" if examples else "0"


def several(given: Any) -> Iterable:
    """A text is one value, and never one for each of its letters."""
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping):
        return given
    return () if given is None else (given,)


def _start(given: object) -> int | None:
    if given is not None and not isinstance(given, numbers.Integral):
        raise InputError(f"an answer's start must be a whole number, not {reprlib.repr(given)}")
    return None if given is None else int(given)
