"""A program's rows as plain Python. They come one by one, in batches, or in a `tf.data.Dataset`.

Tensors are known by their methods, so that TensorFlow need not be imported.
"""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from carc_reader.data_files.rows.answers import listed
from carc_reader.data_files.rows.fields import by_field
from carc_reader.examples import several
from reader_core.errors import InputError

_ENDLESS = -1  # tf.data.INFINITE_CARDINALITY


def given_rows(given: Any) -> Iterator[Any]:
    """A dict with a list of questions is a batch, and gives a dict for each of them."""
    if hasattr(given, "cardinality") and given.cardinality() == _ENDLESS:
        raise InputError("the data set never ends: give it without repeat()")
    for item in map(_plain, [None] if given is None else several(given)):
        if isinstance(item, dict) and isinstance(by_field(item).get("question"), list):
            yield from _unbatched(item)
        else:
            yield item


def _unbatched(batch: dict[str, Any]) -> list[dict[str, Any]]:
    """TensorFlow batches a dict of answers as a dict of columns, and Hugging Face as a list."""
    columns = [_unbatched(x) if isinstance(x, dict) else listed(x) for x in batch.values()]
    if len(set(map(len, columns))) > 1:
        raise InputError("the columns of the examples differ in length")
    return [dict(zip(batch, row, strict=True)) for row in zip(*columns, strict=True)]


def _plain(value: Any) -> Any:
    if hasattr(value, "to_list"):  # a ragged tensor
        value = value.to_list()
    elif hasattr(value, "numpy"):
        value = value.numpy()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, bytes):
        with contextlib.suppress(UnicodeDecodeError):  # it is refused if it is needed as text
            return value.decode()
    return value
