import pytest

from carc_tf.settings import RECIPES
from reader_core.errors import InputError
from reader_core.layers.hardware import Gpu, choose_precision, require_kernels
from reader_core.training.settings import from_recipe


def test_text_becomes_the_settings_own_type():
    changed = from_recipe(RECIPES, "paper", {"filter": "False", "units": "8", "keep_prob": "0.7"})
    assert (changed.filter, changed.units, changed.keep_prob) == (False, 8, 0.7)


def test_epochs_replace_the_recipes_steps_but_not_the_users():
    assert from_recipe(RECIPES, "paper", {"epochs": 2}).for_examples(101).steps == 6
    assert from_recipe(RECIPES, "paper", {"epochs": 2}, steps=9).for_examples(101).steps == 9


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"keep_porb": 1}, "no setting 'keep_porb'; try keep_prob"),
        ({"units": "7.5"}, "units must be a whole number"),
        ({"keep_prob": "nan"}, "keep_prob must be from"),
        ({"attention": "x"}, "one of coattention, bidaf"),
    ],
)
def test_a_bad_setting_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        RECIPES["fast"].changed(changes)


def test_the_paper_recipes_keep_what_the_paper_states():
    stated = {
        "units": 75, "char_dim": 8, "char_units": 100, "encoder_layers": 3, "keep_prob": 0.6,
        "batch_size": 50, "steps": 50_000, "learning_rate": 0.001, "optimizer": "adadelta",
        "train_passage_tokens": 400, "train_question_tokens": 50, "whole_passage_tokens": 1000,
        "longest_answer": 0, "token_features": False, "weight_decay": 0, "average_weights": 0,
    }  # fmt: skip
    ours = {"optimizer", "weight_decay", "average_weights"}
    for recipe, departures in (("paper-literal", set()), ("paper", ours)):
        assert {x for x in stated if getattr(RECIPES[recipe], x) != stated[x]} == departures


@pytest.mark.parametrize(
    ("cards", "precision"),
    [
        ([Gpu("GeForce GTX 1080 Ti", (6, 1))], "float32"),
        ([Gpu("GeForce GTX 1660", (7, 5))], "float32"),
        ([Gpu("GeForce RTX 2080 Ti", (7, 5))], "float16"),
        ([Gpu("H100", (9, 0)), Gpu("GeForce GTX 1080 Ti", (6, 1))], "float32"),
    ],
)
def test_precision_follows_the_cards_unless_it_is_set(cards, precision, monkeypatch):
    monkeypatch.setattr("reader_core.layers.hardware.gpus", lambda: cards)
    assert choose_precision("auto") == precision
    assert choose_precision("bfloat16") == "bfloat16"


@pytest.mark.parametrize(
    ("cpu", "precision"),
    [
        ("AuthenticAMD avx512f avx512_bf16", "bfloat16"),
        ("AuthenticAMD avx2", "float32"),
        ("GenuineIntel avx512_bf16 amx_bf16", "float32"),
    ],
)
def test_with_no_card_precision_follows_the_cpu(cpu, precision, monkeypatch):
    monkeypatch.setattr("reader_core.layers.hardware._cpu_info", lambda: cpu)
    monkeypatch.setattr("reader_core.layers.hardware.gpus", tuple)
    assert choose_precision("auto") == precision


def test_a_card_that_pytorch_has_no_kernels_for_is_refused():
    pascal = [Gpu("GeForce GTX 1080 Ti", (6, 1))]
    require_kernels(pascal, ["sm_50", "sm_60", "sm_90a"])
    with pytest.raises(InputError, match=r"GTX 1080 Ti: install its CUDA 12\.6"):
        require_kernels(pascal, ["sm_75", "sm_100", "compute_120"])
