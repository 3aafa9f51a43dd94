"""`make demo`: the bundled models read model-written passages, and then the manual."""

import os
from pathlib import Path

from rich.console import Console
from rich.text import Text

import carc_reader
import cloze_reader
from reader_cli.messages import one_line_errors
from reader_cli.output import print_answers

PASSAGE = (
    "The Eiffel Tower was built for the World's Fair of 1889 by the company of the engineer "
    "Gustave Eiffel. It is made of wrought iron, and it was the tallest structure in the world "
    "until the Chrysler Building opened in New York in 1930. The tower was meant to stand for "
    "only twenty years, but the city kept it because it was useful as a radio antenna."
)
QUESTIONS = (
    "What is the tower made of?",
    "Whose company built the tower?",
    "How long was the tower meant to stand?",
    "Why did the city keep the tower?",
)
STORY = (
    "Tilda and her brother Osric lived by the river. One morning Osric took the boat and rowed to "
    "the island, while Tilda stayed at home and baked a loaf. At noon the wind rose, and the boat "
    "drifted away. Osric shouted for help until his sister heard him."
)
GAPS = ('"Help me, Tilda!" cried ___.', "She ran down to the bank of the ___.")
MANUAL = Path(__file__).parent.parent / "docs"
MANUAL_QUESTION = "Who wrote the Attention Sum Reader?"


def main() -> None:
    model, console = carc_reader.load(), Console(highlight=False)
    for question in QUESTIONS:
        answer = model.answer(question, PASSAGE)
        marked = (f"[{answer.answer}]", "bold black on yellow")  # brackets, for where colour is off
        console.print(Text.assemble((question, "bold"), f"  {answer.answer}  ({answer.score:.2f})"))
        console.print(Text.assemble(PASSAGE[: answer.start], marked, PASSAGE[answer.end :], "\n"))
    console.print(Text.assemble(("The Attention Sum Reader fills gaps. ", "bold"), STORY))
    cloze = cloze_reader.load()
    for gap in GAPS:
        word = cloze.answer(gap, STORY)
        console.print(Text.assemble((gap, "bold"), f"  {word.answer}  ({word.score:.2f})"))
    console.print()
    if MANUAL.is_dir():  # as it is in a checkout
        console.print(Text.assemble("Of this project's manual: ", (MANUAL_QUESTION, "bold")))
        manual = carc_reader.Documents(map(os.path.relpath, MANUAL.glob("*.md")), model)
        print_answers([manual.answer(MANUAL_QUESTION)], ranked=False)
    console.print("\nAsk your own: .venv/bin/carc ask --documents FOLDER")


if __name__ == "__main__":
    with one_line_errors():
        main()
