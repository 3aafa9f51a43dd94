"""The manual's figures on folders of documents: `python -m experiments.bundled.folders --help`."""

import os
import random
import tempfile
from pathlib import Path

import click

import carc_reader
from experiments.documents.accuracy import f1_by_format, folder_figures
from experiments.documents.articles import write_articles
from experiments.documents.speed import speed_figures
from reader_cli import options
from reader_cli.output import print_json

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
    print_json(folder_figures(carc_reader.Documents(paths, reader), examples, files))


@main.command()
@click.argument("data", type=options.FILE)
@model_option
@click.pass_obj
def formats(scratch: Path, data: Path, model: str | None) -> None:
    """F1 on ten articles as text, and as LibreOffice's hyphenated A5 PDFs and its Word files."""
    reader, examples = carc_reader.load(model), carc_reader.read_examples(data)
    for kind, f1 in f1_by_format(reader, examples, scratch):
        print_json({"format": kind, "f1": f1})


@main.command()
@click.argument("data", type=options.FILE)
@click.option("--files", type=click.IntRange(1), default=10_000, help="Of 10 kB each.")
@click.pass_obj
def speed(scratch: Path, data: Path, files: int) -> None:
    """Time and memory on files that are drawn from DATA's paragraphs, which therefore recur."""
    for figures in speed_figures(carc_reader.read_examples(data), scratch / "files", files):
        print_json(figures)


if __name__ == "__main__":
    main()
