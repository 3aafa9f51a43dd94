"""Making CBT-format questions from plain-text books, by the rule of Hill et al. (2015)."""

import contextlib
import functools
import io
import itertools
import logging
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import nltk

from cloze_reader.files import read_questions
from cloze_reader.formats import CONTEXT_SENTENCES, cbt_text
from cloze_reader.overlap import HeldOutText
from cloze_reader.questions import GAP
from cloze_reader.text import tokenise
from reader_core.errors import InputError
from reader_core.files.cache import cached
from reader_core.files.digests import value_digest
from reader_core.files.writing import check_out, replacing
from reader_core.text.tokens import visible
from reader_formats.extraction import read_text

logger = logging.getLogger(__name__)

CANDIDATES = 10

# One letter a token: a name, a common noun, another word that may be a candidate, or none.
_NAME, _NOUN, _OTHER, _NEVER = "NCO-"
_PREFERENCES = {"NE": (_NAME, _NOUN, _OTHER), "CN": (_NOUN, _NAME, _OTHER)}
_TITLES = {"Mr.", "Mrs.", "Ms.", "Dr.", "St.", "Miss", "Sir", "Oh", "Ah"}
_NLTK_DATA = {"punkt_tab": "tokenizers", "averaged_perceptron_tagger_eng": "taggers"}
_GUTENBERG_MARK = re.compile(r"^\*{3} ?(?:START|END) OF TH.*$", re.MULTILINE)
_PREPARATION_VERSION = 2

Sentence = tuple[list[str], str]  # the tokens, and the letter of each one's type


def make_questions(
    books: Sequence[Path],
    kind: str,
    out: Path,
    seed: int = 0,
    share: float = 1.0,
    avoid: Sequence[Path] = (),
) -> int:
    """Write a `share` of the questions that the books give, and return how many that is.

    No question holds a sentence that overlaps the questions in the files to `avoid`.
    """
    check_out(out, [*books, *avoid])
    held_out = HeldOutText(question for path in avoid for question in read_questions(path))
    count = 0
    with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        for question in questions_of(books, kind, held_out, seed, share):
            file.write(question)
            count += 1
        if not count:
            raise InputError(
                f"no {kind} question can be made: it takes {CONTEXT_SENTENCES + 1} sentences, "
                "the last of which repeats a word of that kind"
            )
    return count


def questions_of(
    books: Sequence[Path], kind: str, held_out: HeldOutText, seed: int = 0, share: float = 1.0
) -> Iterator[str]:
    """Each as CBT's files have it."""
    for number, book in enumerate(books, start=1):
        logger.info("%s questions from book %d/%d, %s", kind, number, len(books), book.name)
        sentences = _tagged(read_text(book))
        # Seeded by the book's own words, so other books and their order change nothing.
        chance = random.Random(value_digest(seed, sentences[:50]))
        for stretch in _clear_of(held_out, sentences, book):
            yield from questions_from(stretch, kind, chance, share)


def questions_from(
    sentences: Sequence[Sentence], kind: str, chance: random.Random, share: float = 1.0
) -> Iterator[str]:
    """One question for each word of the kind that a sentence repeats from the twenty before it."""
    for at in range(CONTEXT_SENTENCES, len(sentences)):
        context, (tokens, types) = sentences[at - CONTEXT_SENTENCES : at], sentences[at]
        typed = zip(tokens, types, strict=True)
        wanted = [word for word, word_type in typed if word_type == _PREFERENCES[kind][0]]
        if not wanted or GAP in tokens:
            continue
        seen: dict[str, dict[str, None]] = {
            word_type: {} for word_type in (_NAME, _NOUN, _OTHER, _NEVER)
        }
        for words, word_types in context:
            for word, word_type in zip(words, word_types, strict=True):
                seen[word_type][word] = None
        for answer in dict.fromkeys(wanted):
            if not any(answer in words for words in seen.values()) or chance.random() >= share:
                continue
            candidates = [answer]
            for word_type in _PREFERENCES[kind]:
                others = [word for word in seen[word_type] if word not in candidates]
                candidates += chance.sample(others, min(len(others), CANDIDATES - len(candidates)))
            if len(candidates) == CANDIDATES:
                gap = chance.choice([index for index, word in enumerate(tokens) if word == answer])
                question = [*tokens[:gap], GAP, *tokens[gap + 1 :]]
                texts = [*(words for words, _ in context), question]
                yield cbt_text(texts, answer, sorted(candidates))


def count_shared(book: Path, held_out: HeldOutText) -> int:
    """How many of a book's sentences overlap the held-out text."""
    return len(_shared(held_out, _tagged(read_text(book))))


def _shared(held_out: HeldOutText, sentences: list[Sentence]) -> list[int]:
    return [at for at, (tokens, _) in enumerate(sentences) if held_out.overlaps(tokens)]


def _clear_of(held_out: HeldOutText, sentences: list[Sentence], book: Path) -> list[list[Sentence]]:
    """The stretches of a book between its sentences that overlap the held-out text."""
    if shared := _shared(held_out, sentences):
        logger.info("%s: sentences left out as held-out text: %d", book.name, len(shared))
    edges = itertools.pairwise([-1, *shared, len(sentences)])
    return [sentences[before + 1 : after] for before, after in edges]


def _tagged(text: str) -> list[Sentence]:
    """Tagging is the slow part, and both kinds of question share it."""
    key = _PREPARATION_VERSION, nltk.__version__, text
    return cached("book", key, lambda: {"sentences": list(_tag(text))})["sentences"]


def _tag(text: str) -> Iterator[Sentence]:
    splitter, tagger = _nltk_models()
    parts = _GUTENBERG_MARK.split(text)  # Project Gutenberg's licence surrounds its books
    for sentence in splitter.tokenize(" ".join(visible(parts[len(parts) > 2]).split())):
        if tokens := tokenise(sentence)[0]:
            yield tokens, "".join(_type(word, tag) for word, tag in tagger.tag(tokens))


def _type(word: str, tag: str) -> str:
    if len(word) < 2 or not word[0].isalpha() or word in _TITLES or word in (GAP, "n't"):
        return _NEVER
    if tag.startswith("NNP") and word[0].isupper():
        return _NAME
    return _NOUN if tag in ("NN", "NNS") else _OTHER


@functools.cache
def _nltk_models() -> tuple[nltk.tokenize.PunktTokenizer, nltk.tag.PerceptronTagger]:
    for name, folder in _NLTK_DATA.items():
        try:
            nltk.data.find(f"{folder}/{name}/")
        except LookupError:
            logger.info("Fetching NLTK's %s", name)
            with contextlib.redirect_stderr(io.StringIO()):
                fetched = nltk.download(name, quiet=True)
            if not fetched:
                raise InputError(
                    f"NLTK's {name} is missing and could not be fetched: run `python -m "
                    f"nltk.downloader {' '.join(_NLTK_DATA)}` where there is a connection, and "
                    "point NLTK_DATA at the folder"
                ) from None
    return nltk.tokenize.PunktTokenizer(), nltk.tag.PerceptronTagger()
