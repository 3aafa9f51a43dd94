"""The manual's figures on folders of documents: `python -m experiments.bundled.folders --help`."""

import functools
import html
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import click

import carc_reader
from carc_reader import Answer, Documents, Example
from carc_reader.chances import RIGHT_F1
from carc_reader.documents.asking import MIN_SCORE
from carc_reader.scoring import question_scores
from experiments.benchmark import memory
from experiments.benchmark.timing import seconds
from experiments.bundled.documents import articles_of
from reader_cli import options
from reader_cli.output import print_json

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

model_option = click.option("--model", help="An ONNX export. By default, the bundled model.")


@click.group(cls=options.Commands)
@click.pass_context
def main(context: click.Context) -> None:
    """Each article of a SQuAD file becomes a file, with a number for its name."""
    context.obj = Path(context.with_resource(tempfile.TemporaryDirectory()))
    os.environ["CARC_CACHE"] = str(context.obj / "cache")


@main.command()
@click.argument("data", type=options.FILE)
@click.option("--articles", type=options.FILE, help="A SQuAD file whose articles distract.")
@click.option("--books", type=Path, multiple=True, help="Other files and folders that do.")
@click.option("--questions", type=click.IntRange(1), help="Ask only a sample of so many.")
@model_option
@click.pass_obj
def accuracy(
    scratch: Path,
    data: Path,
    articles: Path | None,
    books: tuple[Path, ...],
    questions: int | None,
    model: str | None,
) -> None:
    """F1 on the folder, how often the right file answers, and what the default score lets by."""
    reader, examples = carc_reader.load(model), carc_reader.read_examples(data)
    files, paths = write_articles(examples, scratch / "own"), [scratch / "own", *books]
    if articles:
        write_articles(carc_reader.read_examples(articles), scratch / "others")
        paths.append(scratch / "others")
    examples = random.Random(0).sample(examples, min(questions or len(examples), len(examples)))
    found = Documents(paths, reader).answer_all(examples, min_score=0)
    pairs = list(zip(examples, found, strict=True))
    figures = {
        "f1": _f1(examples, (each.answer for each in found)),
        "right file": _percent(a.source == str(files[x.title]) for x, a in pairs),
        "answered": _percent(each.score >= MIN_SCORE for each in found),
        "right of those": _percent(is_right(x, a) for x, a in pairs if a.score >= MIN_SCORE),
    }
    print_json(figures)


@main.command()
@click.argument("data", type=options.FILE)
@model_option
@click.pass_obj
def formats(scratch: Path, data: Path, model: str | None) -> None:
    """F1 on ten articles as text, and as LibreOffice's hyphenated A5 PDFs and its Word files."""
    reader, examples = carc_reader.load(model), carc_reader.read_examples(data)
    titles = list(articles_of(examples))[:10]
    examples = [each for each in examples if each.title in titles]
    pages = []
    for file in write_articles(examples, scratch / "txt").values():
        paragraphs = file.read_text(encoding="utf-8").split("\n\n")
        body = "".join(f"<text:p>{html.escape(each)}</text:p>" for each in paragraphs)
        pages.append(scratch / f"{file.stem}.fodt")
        pages[-1].write_text(_PAGE.format("urn:oasis:names:tc:opendocument:xmlns", body), "utf-8")
    for kind in ("txt", "pdf", "docx"):
        if kind != "txt":
            command = ["soffice", "--headless", "--convert-to", kind, "--outdir", scratch / kind]
            subprocess.run([*map(str, command), *pages], check=True, capture_output=True)
        found = Documents(scratch / kind, reader).answer_all(examples, min_score=0)
        print_json({"format": kind, "f1": _f1(examples, (each.answer for each in found))})


@main.command()
@click.argument("data", type=options.FILE)
@click.option("--files", type=click.IntRange(1), default=10_000, help="Of 10 kB each.")
@click.pass_obj
def speed(scratch: Path, data: Path, files: int) -> None:
    """Time and memory on files that are drawn from DATA's paragraphs, which therefore recur."""
    examples, draw, folder = carc_reader.read_examples(data), random.Random(0), scratch / "files"
    paragraphs = list(dict.fromkeys(each.context for each in examples))
    for number in range(files):
        (path := folder / f"{number // 100}" / f"{number}.txt").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_bytes("\n\n".join(draw.choices(paragraphs, k=40))[:10_000].encode())
    questions = [each.question for each in draw.choices(examples, k=50)]

    def command(*arguments: object) -> float:
        whole = [sys.executable, "-m", "reader_cli.carc", *map(str, arguments)]
        return seconds(lambda: subprocess.run(whole, check=True, capture_output=True))

    print_json({"indexing seconds": command("index", folder), "peak GB": memory.children_peak()})
    cold = [command("ask", "--documents", folder, f"--question={each}") for each in questions[:9]]
    documents = Documents(folder)
    warm = [seconds(functools.partial(documents.answer, each)) for each in questions]
    for name, times in (("cold", cold), ("prompt", warm)):
        print_json({f"{name} median seconds": statistics.median(times), "slowest": max(times)})


def write_articles(examples: Sequence[Example], folder: Path) -> dict[str, Path]:
    folder.mkdir()
    files = {}
    for number, (title, text) in enumerate(articles_of(examples).items()):
        files[title] = folder / f"{number:04}.txt"
        files[title].write_text(text, encoding="utf-8")
    return files


def is_right(example: Example, found: Answer) -> bool:
    """Punctuation parts words here, as it does in a path, a price or a range."""
    got, *golds = (re.sub(r"\W", " ", each) for each in (found.answer, *example.answers))
    return (
        bool(golds) and question_scores(replace(example, answers=tuple(golds)), got).f1 >= RIGHT_F1
    )


def _f1(examples: Sequence[Example], answers: Iterable[str]) -> float:
    predictions = {example.id: text for example, text in zip(examples, answers, strict=True)}
    return carc_reader.score(examples, predictions)["f1"]


def _percent(truths: Iterable[bool]) -> float:
    return 100 * statistics.fmean(truths)


if __name__ == "__main__":
    main()
