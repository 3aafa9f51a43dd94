"""Which span of a document is the answer, and what its score means."""

import copy
import random

import numpy as np
import pytest

import carc_reader
from carc_reader import Answer, Documents, Evidence, Example
from carc_reader.documents.passages import Passage, sentences_of
from carc_reader.documents.prose import prose_of
from carc_reader.documents.ranking import Signs, ranked
from carc_reader.documents.terms import searchable
from carc_reader.documents.wording import is_in_another_column, is_numbering, is_unfitting, widened
from carc_reader.labels import label_ranges, without_label
from experiments.documents.fitting import fit
from experiments.documents.questions import Asked
from tests.documents import at, drawn_pdf

READER = carc_reader.load()
WHO = "Who met Bob at the station?"


@pytest.fixture
def documents(tmp_path):
    def of(*texts, reader=READER):
        for number, text in enumerate(texts):
            (tmp_path / f"n{number}.md").write_text(text, encoding="utf-8")
        return Documents(tmp_path, reader)

    return of


def marked(text):
    """The text without its ⟦marks⟧, and the span between them."""
    return text.replace("⟦", "").replace("⟧", ""), text.index("⟦"), text.index("⟧") - 1


@pytest.mark.parametrize("between", [" ", "\n\n"])
def test_a_file_that_repeats_itself_and_its_copies_crowd_nothing_out(documents, between):
    repeated = between.join(["Ann met Bob at the station."] * 200)
    others = "Eve met Bob at the port.", "Tom saw Bob near the station."
    found = documents(*[repeated] * 25, *others).top_answers(WHO, 3, min_score=0)
    assert {each.answer for each in found} == {"Ann", "Eve", "Tom"}
    assert (found[0].answer, found[0].line) == ("Ann", 1) and found[0].score > 0.5


def test_sentences_that_agree_add_up_and_rivals_divide_the_score(documents):
    texts = [f"On {day}, Ann met Bob at the station." for day in ("Monday", "Friday", "Sunday")]
    assert documents(*texts).answer(WHO).score > 0.9
    rivals = [
        text.replace("Ann", name) for text, name in zip(texts, ["Ann", "Eve", "Tom"], strict=True)
    ]
    empty = documents(*rivals).answer(WHO)
    assert not empty.answer and {each.answer for each in empty.closest} == {"Ann", "Eve", "Tom"}


def test_a_model_with_no_calibration_ranks_too(documents):
    (reader := copy.copy(READER)).calibration = None
    asked = documents("Eve left the station.", "Ann met Bob at the station.", reader=reader)
    assert asked.answer(WHO).answer == "Ann"


def test_a_rows_cells_are_read_as_sentences(documents):
    table = "|Boat|Length|Owner|\n|---|---|---|\n|Gull|9 m|Ann Lee|\n|Tern|12 m|Bob Ray|"
    asked = documents(table)
    found = asked.answer("Who is the owner of Tern?", min_score=0)
    assert found.answer == found.sentence[found.start : found.end] == "Bob Ray"
    assert found.sentence == "Boat: Tern | Length: 12 m | Owner: Bob Ray"
    assert not any("|" in each.answer for each in asked.top_answers("What is Gull?", min_score=0))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is the port of Dunlin?", "Kelmouth"),
        ("Which boat has the port Orness?", "Gannet"),
        ("Which boat was built in 2003?", "Petrel"),
    ],
)
def test_a_label_is_no_answer_nor_part_of_one(documents, question, expected):
    rows = "Boat|Port|Skipper|Built", "-|-|-|-", "Dunlin|Kelmouth|Orla Venn|1995"
    rows += "Petrel|Sandwick|Tomas Rudd|2003", "Gannet|Orness|Ida Marsh|2011"
    answers = documents("\n".join(rows)).top_answers(question, 9, min_score=0)
    assert answers[0].answer == expected
    assert not {word.strip(":") for x in answers for word in x.answer.split()} & {
        *rows[0].split("|")
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("⟦Boat: Tern⟧ | Port: Orness", "Tern"),
        ("Boat: Tern | ⟦Port⟧: Orness", ""),
        ("Boat: Tern | ⟦Avg. Length: 9 m⟧", "9 m"),
        ("Boat: Tern | ⟦Paid? yes⟧", "yes"),
        ("Boat: Tern | Note: ⟦see: Ann⟧", "see: Ann"),
        ("Boat | ⟦Port⟧\n\nBoat: Tern | Port: Orness", ""),
        ("⟦Out⟧ | Back\n\nDay | Day\n\nOut Day: Monday | Back Day: Friday", ""),
        ("⟦Tern⟧ | 10:30", "Tern"),
        ("⟦Ann Lee⟧: the skipper", "Ann Lee"),
    ],
)
def test_labels_are_told_from_values(text, expected):
    text, *span = marked(text)
    assert text[slice(*without_label(label_ranges(text), *span))] == expected


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        (
            "The Milky Way holds about 10¹¹ stars.",
            "How many stars does the Milky Way hold?",
            "10¹¹",
        ),
        ("A mebibyte has 1024² bytes.", "How many bytes has a mebibyte?", "1024²"),
        ("The pier opened in 1931.² It was long.", "When did the pier open?", "1931"),
        ("The treaty² was written by Orla Venn¹ in May.", "Who wrote the treaty?", "Orla Venn"),
    ],
)
def test_an_answer_keeps_an_exponent_and_no_mark(documents, text, question, expected):
    answer = documents(text).answer(question)
    assert answer.answer.removeprefix("about ").removesuffix(" bytes") == expected
    assert answer.sentence == text.removesuffix(" It was long.")


def test_a_notes_mark_hides_no_word_and_no_sentences_end():
    assert searchable("treaty² pactᵃ 10¹¹ 101₂ CO₂").split()[:9] == [
        *("treaty", "2", "pact", "a", "10", "11", "101", "2", "CO2")
    ]
    text = "Ann left.¹, ⁴ Bob came.[2] Eve sang.^a It is 10².\n\nSo ends Venn¹\n\nIt sank.⁵"
    assert len(sentences_of(text)) == 6
    assert (
        prose_of(text).text
        == "Ann left. Bob came. Eve sang. It is 10².\n\nSo ends Venn.\n\nIt sank."
    )


def test_documents_are_asked_the_questions_of_rows(documents):
    rows = [{"question": np.array([WHO.encode()] * 2)}, {"query": WHO}, WHO]
    answers = documents("Ann met Bob at the station.").answer_all(rows)
    assert [answer.answer for answer in answers] == ["Ann"] * 4


def test_every_span_of_the_prose_stands_in_the_passage():
    draw = random.Random(0)
    pieces = "Ann", " Bob left. ", ": ", " | ", "\n\n", " 7", "https://a.b/" + "c" * 30, ".", "¹"
    for _ in range(300):
        prose = prose_of(passage := "".join(draw.choices(pieces, k=9)))
        for word in ("Ann", "Bob", "7"):
            if (start := prose.text.rfind(word)) >= 0:
                first, last = prose.as_given(Answer(word, start, start + len(word), 1))
                assert passage[first:last] == word
    prose = prose_of(passage := f"Site: https://a.b/{'c' * 30} | Age: 7")
    assert prose.text == "Site is https://a.b/.\n\nAge is 7."
    assert passage[slice(*prose.as_given(Answer("", 8, 20, 1)))] == passage[6:-9]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann left.\n\n⟦12⟧\n\nBob came.", True),
        ("- ⟦iv⟧ -", True),
        ("Page ⟦3 of 9⟧", True),
        ("Annual report | Page ⟦3⟧", True),
        ("⟦4.2⟧ Notice must be given.", True),
        ("⟦7.⟧ the hirer pays.", True),
        ("(⟦2⟧) Rent is due.", True),
        ("Notice . . . . . ⟦14⟧", True),
        ("Crew:\n\n⟦12⟧", False),
        ("⟦1931⟧", False),
        ("⟦12⟧ Boats were sold.", False),
        ("⟦2.4⟧ GHz is the band.", False),
        ("⟦3.5⟧ million came.", False),
        ("⟦4.2 Notice⟧", False),
        ("See clause ⟦8⟧.", False),
    ],
)
def test_the_numbers_of_pages_and_sections_are_told_from_others(text, expected):
    text, *span = marked(text)
    assert is_numbering(Passage(text, [], []), *span) == expected


def test_a_journals_page_numbers_are_no_answers_but_a_lone_sum_is(tmp_path):
    texts = "The club has boats.", "The boats are old.", "They are kept in a shed."
    pages = [at(30, 300, text) + at(30, 20, str(47698 + n)) for n, text in enumerate(texts)]
    (tmp_path / "a.pdf").write_bytes(drawn_pdf(pages[0] + at(30, 250, "52000"), *pages[1:]))
    answers = Documents(tmp_path, READER).top_answers("How many boats?", 9, min_score=0)
    assert [x.answer for x in answers if any(map(str.isdigit, x.answer))] == ["52000"]


def test_a_bare_page_or_section_number_is_never_an_answer(documents):
    asked = documents("# 3 Boats\n\nThe club has boats.\n\n17\n\n4.2 The boats are kept in a shed.")
    found = asked.top_answers("How many boats has the club?", 9, min_score=0)
    assert found and not {each.answer for each in found} & {"3", "17", "4.2"}
    assert sentences_of("7. Ann pays. It is 7. Bob left.") == [
        "7. Ann pays. ",
        "It is 7. ",
        "Bob left.",
    ]


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("a ⟦10⟧⁶ b", "10⁶"),
        ("10^⟦6⟧.", "10^6"),
        ("⟦1⟧/2 cup", "1/2"),
        ("⟦$3.8⟧B", "$3.8B"),
        ("in ⟦C⟧++.", "C++"),
        ("⟦北京⟧是", "北京"),
        ("⟦Ann⟧'s", "Ann"),
        ("⟦1⟧½ cups", "1½"),
        ("⟦10¹⟧¹ stars", "10¹¹"),
        ("10⟦¹¹ stars⟧", "10¹¹ stars"),
        ("⟦1024⟧² bytes", "1024²"),
        ("in ⟦1931⟧² by", "1931²"),
        ("⟦10⟧⁻³.", "10⁻³"),
        ("⟦2⟧ⁿ", "2ⁿ"),
        ("⟦101⟧₂", "101₂"),
        ("⟦10⟧^2.5.", "10^2.5"),
        ("⟦2⟧^(k+1) ways", "2^(k+1)"),
        ("⟦6⟧ × 10²⁴ kg", "6 × 10²⁴"),
        ("6 × ⟦10²⁴ kg⟧", "6 × 10²⁴ kg"),
        ("⟦(a + b)⟧²", "(a + b)²"),
        ("⟦π⟧²", "π²"),
        ("of ¹⁴⟦C⟧", "¹⁴C"),
        ("⟦9 km⟧².", "9 km²"),
        ("⟦9 ft.⟧² in all", "9 ft.²"),
        ("⟦9 Furlongs⟧²", "9 Furlongs²"),
        ("⟦pi times the radius⟧²", "pi times the radius²"),
        ("⟦watts per kelvin⟧⁴", "watts per kelvin⁴"),
        ("⟦3 per second⟧⁻¹", "3 per second⁻¹"),
        ("⟦Orla Venn⟧² left", "Orla Venn"),
        ("⟦the treaty¹⟧, ⁴ was", "the treaty"),
        ("in ⟦1931⟧.² It", "1931"),
        ("⟦It sank.¹²⟧ So", "It sank."),
        ("It sank.⟦[1] Ann⟧ left", "Ann"),
        ("It sank.\n\n⟦¹² Ann⟧ saw it", "Ann"),
        ("⟦Venn¹ and Rudd⟧", "Venn¹ and Rudd"),
    ],
)
def test_no_answer_cuts_a_word_or_a_number(text, whole):
    text, *span = marked(text)
    assert text[slice(*widened(text, *span))] == whole


def test_an_answer_of_the_wrong_kind_is_noted():
    assert is_unfitting("How long is the lease?", "the tenant", "The tenant has a lease.")
    assert not is_unfitting("How long is the lease?", "a year", "The lease is for a year.")
    assert is_unfitting("Who pays?", "the tenant", "Does the tenant pay?")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("When does the Coastal train arrive?", True),
        ("When does the Coastal depart?", False),
        ("When does the Coastal train leave?", False),
        ("When does the one that arrives at 10:40 leave?", False),
    ],
)
def test_an_answer_from_another_column_than_the_one_asked_for_is_noted(question, expected):
    row, start, _ = marked("Train: Coastal | Departs: ⟦08:15⟧ | Arrives: 10:40")
    assert is_in_another_column(question, row, start) == expected


def test_a_table_gives_a_best_guess_where_the_model_prefers_its_labels(documents):
    rows = "Country|Capital|Currency|Population", "-|-|-|-", "Norland|Vesk|crown|4.2 million"
    asked = documents(
        "\n".join([*rows, "Ostria|Palun|lira|11 million", "Tarvia|Medo|peso|800,000"])
    )
    assert asked.answer("Vesk is the capital of which country?", min_score=0).answer == "Norland"


def test_the_fit_finds_scores_that_are_chances():
    draw = np.random.default_rng(0)
    weights, no_answer, asked = Signs(1, 2, 0.5, 0, -1), 2.0, []
    for _ in range(600):
        signs = draw.normal(size=(3, 5))
        truth = np.argmax(np.append(signs @ weights, no_answer) + draw.gumbel(size=4))
        found = [
            (Evidence(x, 0, 1, 0, "", x), Signs(*own)) for x, own in zip("xyz", signs, strict=True)
        ]
        example = Example("", "Who?", "-", tuple("xyz"[truth : truth + 1]))
        asked.append(Asked(example, found, [at == truth for at in range(3)]))
    fitted = fit(asked)
    assert [*fitted[0], fitted[1]] == pytest.approx([*weights, no_answer], abs=0.4)
    assert sum(each.score for each in ranked(found, *fitted)) < 1
