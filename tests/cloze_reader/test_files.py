import gzip
import random
import shutil

import pytest

from asreader_tf.training_set import hold_out
from cloze_reader import InputError, Question, books, read_questions
from cloze_reader.corpus import Corpus
from cloze_reader.formats import cbt_text, parse_cbt
from cloze_reader.text import tokenise
from tests.support import DATA

CBT = "".join(f"{number} Ann met Bob .\n" for number in range(1, 21))
CBT += "21 XXXXX left .\tAnn\t\tAnn|Bob\n\n"


@pytest.mark.parametrize(
    "text",
    [CBT * 2, (CBT * 2).replace("\t\t", "\t"), "\ufeff" + (CBT * 2).replace("\n", "\r\n").rstrip()],
)
@pytest.mark.parametrize("name", ["q.txt", "q.txt.gz"])
def test_cbt_files_read_alike(tmp_path, text, name):
    (tmp_path / name).write_bytes((gzip.compress if "gz" in name else bytes)(text.encode()))
    first, second = read_questions(tmp_path / name)
    assert (first.id, second.id, second.answer) == ("1", "2", "Ann")
    assert second.document == ["Ann", "met", "Bob", "."] * 20
    assert (second.question, second.candidates) == (["XXXXX", "left", "."], ["Ann", "Bob"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CBT + CBT[:50], "line 26: .*cut short"),
        (CBT.replace("XXXXX", "Eve"), "line 21: the question has no gap"),
        (CBT.replace("\t", " "), "line 21: expected the question, its answer"),
        ("Once upon a time", "line 1: expected sentence 1"),
        ("", "it has no questions"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, text, message):
    (tmp_path / "q.txt").write_text(text)
    with pytest.raises(InputError, match=f"q.txt: {message}"):
        list(read_questions(tmp_path / "q.txt"))


@pytest.mark.parametrize(
    "bad", [CBT.replace("XXXXX", "Eve"), CBT.replace("7 ", "", 1), CBT[:64], CBT[32:]], ids=range(4)
)
def test_one_malformed_question_is_skipped_and_counted_every_time(tmp_path, caplog, bad):
    (tmp_path / "q.txt").write_text(CBT + bad + CBT)
    for _ in ("prepared", "cached"):
        assert Corpus.open(tmp_path / "q.txt").ids() == ["1", "3"]
    assert caplog.text.count("Malformed questions skipped: 1 (first at") == 2


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
def test_a_long_file_in_any_encoding(tmp_path, encoding):
    (tmp_path / "q.txt").write_text(CBT.replace("Bob", "éëèê") * 300, encoding)
    assert {each.candidates[1] for each in read_questions(tmp_path / "q.txt")} == {"éëèê"}


def test_a_held_out_stretch_shares_no_text_with_the_rest():
    words = [f"w{number}" for number in range(1000)]
    questions = [
        Question("", words[at : at + 40], ["XXXXX"], (), words[at]) for at in range(0, 500, 10)
    ]
    train, dev = hold_out(Corpus.open(questions))
    assert (len(train), len(dev)) == (43, 5)
    assert dev.words[dev[0].answer] == "w450" and train.counts[dev.words.index("w460")] == 0
    with pytest.raises(InputError, match="too few to hold some out"):
        hold_out(Corpus.open(questions[:3]))


@pytest.mark.parametrize("layout", ["gztar", "zip"])
@pytest.mark.parametrize("name", ["sample-news", "sample-cbt"])
def test_an_archive_gives_what_its_folder_does(tmp_path, name, layout):
    archive = shutil.make_archive(tmp_path / name, layout, DATA, name)
    for split in ("train", "valid", "test"):
        packed, loose = (read_questions(path, split, "NE") for path in (archive, DATA / name))
        assert sorted(packed, key=repr) == sorted(loose, key=repr)
    with pytest.raises(InputError, match="choose a kind and a split"):
        list(read_questions(archive))


def test_the_prepared_file_holds_every_question():
    questions = list(read_questions(DATA / "sample-news", "train")) * 50  # over one block
    corpus = Corpus.open(questions)
    assert corpus.ids() == [question.id for question in questions]
    for index in (0, 499, 500, 599):
        *texts, answer = corpus[index]
        own = questions[index]
        expected = [own.document, own.question, own.candidates]
        assert [[corpus.words[word] for word in text] for text in texts] == expected
        assert corpus.words[answer] == own.answer


def test_raw_text_is_tokenised_as_the_official_files_are():
    text = "\"No (Mr. Fox) can't--it's 'to-day',\" said _the_ “king”; I cannot…"
    expected = "`` No -LRB- Mr. Fox -RRB- ca n't -- it 's ` to-day ' , '' said the `` king '' ;"
    assert tokenise(text)[0] == [*expected.split(), "I", "can", "not", "..."]


def test_made_questions_follow_the_rule_and_the_seed():
    names, nouns = ["Ann", "Bob", "Cy"], [f"thing{number}" for number in range(30)]
    sentences = [([names[at % 3], "saw", nouns[at], "."], "NOC-") for at in range(24)]

    def made(kind, seed):
        return "".join(books.questions_from(sentences, kind, random.Random(seed)))

    questions = list(parse_cbt(enumerate(made("NE", 0).splitlines())))
    assert [question.answer for question in questions] == ["Cy", "Ann", "Bob", "Cy"]
    for question in questions:
        assert len(set(question.candidates)) == 10 and len(question.document) == 80
        assert set(names) <= set(question.candidates) <= set(question.document) - {"saw"}
    assert made("NE", 0) == made("NE", 0) != made("NE", 1)
    assert not made("CN", 0)  # no noun comes twice


def test_made_questions_avoid_held_out_text_in_another_edition(tmp_path, monkeypatch):
    sentences = [(["Ann", *(f"w{at}x{n}" for n in range(12))], "N" + "C" * 12) for at in range(45)]
    monkeypatch.setattr(books, "_tagged", lambda _: sentences)
    book, held_out, out = (tmp_path / name for name in ("book.txt", "test.txt", "made.txt"))
    book.write_text("Tagged above.")
    shouted = [word.upper() for word in sentences[22][0]]
    edition = [shouted[:4], [",", *shouted[4:6], "XXXXX", *shouted[7:]]]
    held_out.write_text(cbt_text(edition, shouted[6], [shouted[6], "ANN"]))

    assert books.make_questions([book], "NE", out) == 25
    assert books.make_questions([book], "NE", out, avoid=[held_out]) == 4
    assert "w22x" not in out.read_text()
    with pytest.raises(InputError, match="would replace an input"):
        books.make_questions([book], "NE", held_out, avoid=[held_out])


def test_missing_nltk_data_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setattr(books.nltk.data, "path", [])
    monkeypatch.setattr(books.nltk, "download", lambda *_, **__: False)
    books._nltk_models.cache_clear()
    (tmp_path / "book.txt").write_text("A book that no other test has tagged.")
    with pytest.raises(InputError, match=r"python -m nltk\.downloader punkt_tab"):
        books.make_questions([tmp_path / "book.txt"], "NE", tmp_path / "out.txt")
    assert not (tmp_path / "out.txt").exists()


def test_the_sample_is_what_its_story_gives(shared_data, tmp_path, monkeypatch):
    monkeypatch.setattr(books.nltk.data, "path", [str(shared_data / "nltk_data")])
    books.make_questions([DATA / "sample-story.txt"], "NE", tmp_path / "made.txt", share=0.3)
    sample = DATA / "sample-cbt" / "cbtest_NE_train.txt"
    assert (tmp_path / "made.txt").read_text() == sample.read_text()


def test_real_files(shared_data):
    for split in ("train", "valid"):
        assert Corpus.open(shared_data / "cnn", split).answerable.tolist() == [True] * 100
    samples = (shared_data / "cbt" / "official-samples").iterdir()
    assert sum(len(list(read_questions(path))) for path in samples) == 9
