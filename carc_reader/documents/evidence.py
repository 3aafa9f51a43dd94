"""An answer from documents, with where it was found."""

from dataclasses import dataclass

from carc_reader.reading import Answer


@dataclass(frozen=True, slots=True)
class Evidence(Answer):
    """An answer, which is `sentence[start:end]`, and where that stands in the file `source`.

    One of `page`, `line` and `paragraph` is set, by the file's format, and counts from 1. The
    empty answer has no source, but the `closest` sentences, each with the best guess in it.
    """

    source: str = ""
    sentence: str = ""
    page: int | None = None
    line: int | None = None
    paragraph: int | None = None
    closest: tuple["Evidence", ...] = ()

    @property
    def place(self) -> str:
        units = (unit for unit in ("page", "line", "paragraph") if getattr(self, unit))
        return next((f"{unit} {getattr(self, unit)}" for unit in units), "")
