"""The published files that the paper trains on: SQuAD 1.1 and GloVe 840B."""

from reader_core.files.downloads import Download

TRAIN = Download(
    name="train-v1.1.json",
    url="https://rajpurkar.github.io/SQuAD-explorer/dataset/train-v1.1.json",
    sha256="3527663986b8295af4f7fcdff1ba1ff3f72d07d61a20f487cb238a6ef92fd955",
)
DEV = Download(
    name="dev-v1.1.json",
    url="https://rajpurkar.github.io/SQuAD-explorer/dataset/dev-v1.1.json",
    sha256="95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9",
)
GLOVE = Download(
    name="glove.840B.300d.zip",
    url="https://nlp.stanford.edu/data/glove.840B.300d.zip",
    sha256="c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
)
