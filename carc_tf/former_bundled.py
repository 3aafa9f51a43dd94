"""Going on with a run that began from the bundled model of an earlier release.

A checkpoint has all that such a run learnt, but not its frozen vectors.
"""

import logging
import zipfile
from collections.abc import Mapping

from carc_tf.bundled_model import load
from carc_tf.model import CARC
from carc_tf.settings import Settings
from carc_tf.word_vectors import vectors_of
from reader_core.training.run_folder import RunFolder

logger = logging.getLogger(__name__)

# Every bundled model, as a run's `settings.json` knows it. The last is today's.
RELEASED: tuple[dict[str, str], ...] = (
    {
        "initial model": "b2c105eb445c931a32c89bd4f7aeade82c22cae8c7078ab7339aeaf8f4bacc41",
        "word vectors": "d1f18685e7b25b9cc06305d473c203fc203908b89d59b434dabd82f291cfedb8",
    },
    {
        "initial model": "640fdda12fb87388c49fe968b62093051bdbb9af7f6d778d40904520d80f016f",
        "word vectors": "2587037aafce79bfcff8a9f64ec4762f21cca1295c574945f23578b88d32e48f",
    },
)


def stand_in(folder: RunFolder, part: str) -> CARC | None:
    """A model like the run's own, if its `part` came from an earlier bundled model."""
    if not folder.checkpoint.exists():
        return None
    settings, data = folder.stored(Settings)
    if data.get(part) not in {each[part] for each in RELEASED[:-1]}:
        return None
    if zipfile.is_zipfile(folder.model):
        return load(folder.model)
    logger.warning(
        "%s began from an earlier bundled model. It goes on with its own weights, and the "
        "vocabulary of today's",
        folder.path,
    )
    return CARC.with_vectors(settings, vectors_of(load()))


def as_begun(folder: RunFolder, data: Mapping[str, str]) -> dict[str, str]:
    """The digests of a task made from a stand-in, with the run's own in the stand-in's place."""
    stored = folder.stored(Settings)[1]
    own = {name: digest for name, digest in data.items() if name not in RELEASED[-1]}
    return own | {name: stored[name] for name in RELEASED[-1] if name in stored}
