import dataclasses

import pytest

import asreader_tf.settings
import carc_tf.settings
from experiments.sweeps.ids import ALWAYS_COUNTED, LEFT_OUT_AT, id_of

CLOZE = asreader_tf.settings.RECIPES
EARLIER = {"schedule": "constant", "affinity": "plain", "fuse_product": False}
EARLIER |= {"weight_decay": 0, "average_weights": 0}
PAPER = carc_tf.settings.RECIPES["paper"].changed(
    EARLIER | {"optimizer": "adam", "learning_rate": 0.001}
)
RELEASED = {
    "2406695230a9": PAPER,
    "c079518c0546": CLOZE["cbt-ne"],
    "efcafa66b9b6": CLOZE["cbt-cn"],
    "1fd40970e8b2": CLOZE["cnn"],
    "0567e1709a19": CLOZE["dailymail"],
}


def later(settings, *fields, **methods):
    """The same values, in a later release's class."""
    kind = dataclasses.make_dataclass(
        "Later", fields, bases=(type(settings),), namespace=methods, frozen=True, kw_only=True
    )
    return kind(**vars(settings))


@pytest.mark.parametrize(("expected", "settings"), RELEASED.items(), ids=RELEASED)
def test_ids_outlast_moved_defaults_and_added_or_removed_settings(expected, settings):
    gone = "skip_invisible", "exact_words", "orthogonal_gates"
    kept = {name: value for name, value in settings.identity().items() if name not in gone}
    moved = later(settings, ("average_weights", float, 0.5), ("units", int, 3))
    added = later(settings, ("heads", int, 1))
    removed = later(settings, identity=lambda _: kept)
    assert {id_of(each, "data") for each in (settings, moved, added, removed)} == {expected}
    assert id_of(added.changed({"heads": 2}), "data") != expected
    assert id_of(moved.changed({"average_weights": 0.5}), "data") != expected


@pytest.mark.parametrize("settings", [PAPER, CLOZE["fast"]])
def test_every_setting_has_its_frozen_place_in_an_id(settings):
    assert not settings.identity().keys() - {*ALWAYS_COUNTED, *LEFT_OUT_AT}
