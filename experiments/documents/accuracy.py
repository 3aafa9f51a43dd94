"""How well SQuAD's questions are answered from a folder of its articles."""

import html
import re
import statistics
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import carc_reader
from carc_reader import Answer, Documents, Example
from carc_reader.chances import RIGHT_F1
from carc_reader.documents.asking import MIN_SCORE
from carc_reader.protocols import SpanModel
from carc_reader.scoring import question_scores
from experiments.documents.articles import articles_of, write_articles

_PAGE = """<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="{0}:office:1.0" xmlns:style="{0}:style:1.0" xmlns:text="{0}:text:1.0"
 xmlns:fo="{0}:xsl-fo-compatible:1.0" office:version="1.2"
 office:mimetype="application/vnd.oasis.opendocument.text">
<office:styles><style:default-style style:family="paragraph">
<style:paragraph-properties fo:text-align="justify" fo:margin-bottom="0.2cm"/>
<style:text-properties fo:language="en" fo:country="US" fo:hyphenate="true" fo:font-size="12pt"
 fo:hyphenation-remain-char-count="2" fo:hyphenation-push-char-count="2"/>
</style:default-style></office:styles>
<office:automatic-styles><style:page-layout style:name="A5"><style:page-layout-properties
 fo:page-width="14.8cm" fo:page-height="21cm" fo:margin="2cm"/><style:footer-style/>
</style:page-layout></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="A5">
<style:footer><text:p>Page <text:page-number/></text:p></style:footer></style:master-page>
</office:master-styles><office:body><office:text>{1}</office:text></office:body></office:document>
"""


def folder_figures(
    documents: Documents, examples: Sequence[Example], files: Mapping[str, Path]
) -> dict[str, float]:
    """From 0 to 100. `files` has each title's file among the `documents`."""
    answers = documents.answer_all(examples, min_score=0)
    pairs = list(zip(examples, answers, strict=True))
    return {
        "f1": carc_reader.score(examples, answers)["f1"],
        "right file": _percent(a.source == str(files[x.title]) for x, a in pairs),
        "answered": _percent(answer.score >= MIN_SCORE for answer in answers),
        "right of those": _percent(is_right(x, a) for x, a in pairs if a.score >= MIN_SCORE),
    }


def f1_by_format(
    reader: SpanModel, examples: Sequence[Example], scratch: Path
) -> Iterator[tuple[str, float]]:
    """On the first ten articles, which LibreOffice converts in the folder `scratch`."""
    titles = list(articles_of(examples))[:10]
    examples = [example for example in examples if example.title in titles]
    pages = []
    for file in write_articles(examples, scratch / "txt").values():
        paragraphs = file.read_text(encoding="utf-8").split("\n\n")
        body = "".join(f"<text:p>{html.escape(paragraph)}</text:p>" for paragraph in paragraphs)
        pages.append(scratch / f"{file.stem}.fodt")
        pages[-1].write_text(_PAGE.format("urn:oasis:names:tc:opendocument:xmlns", body), "utf-8")
    for kind in ("txt", "pdf", "docx"):
        if kind != "txt":
            command = ["soffice", "--headless", "--convert-to", kind, "--outdir", scratch / kind]
            subprocess.run([*map(str, command), *pages], check=True, capture_output=True)
        answers = Documents(scratch / kind, reader).answer_all(examples, min_score=0)
        yield kind, carc_reader.score(examples, answers)["f1"]


def is_right(example: Example, answer: Answer) -> bool:
    """Punctuation parts words here, as it does in a path, a price or a range."""
    got, *golds = (re.sub(r"\W", " ", text) for text in (answer.answer, *example.answers))
    return (
        bool(golds) and question_scores(replace(example, answers=tuple(golds)), got).f1 >= RIGHT_F1
    )


def _percent(truths: Iterable[bool]) -> float:
    return 100 * statistics.fmean(truths)
