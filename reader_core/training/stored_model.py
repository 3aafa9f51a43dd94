"""What makes a reader one self-contained `.keras` file, and a whole copy wherever Keras copies."""

import dataclasses
import json
import zipfile
from pathlib import Path
from typing import Any, ClassVar, NoReturn, Self

import keras

from reader_core import stored
from reader_core.errors import InputError, other_readers, require_path
from reader_core.files.writing import replacing
from reader_core.model_names import is_onnx
from reader_core.text.vocabulary import MissingVocabulary, Vocabulary
from reader_core.training import forks
from reader_core.training.weights import named_layers


class StoredModel(keras.Model):
    """A model whose config has its `settings`, its vocabulary, which of its layers are frozen,
    and a format version. A subclass names its `settings_class`."""

    settings_class: ClassVar[Any]

    def __init__(self, settings: Any, vocabulary_size: int, **kwargs: Any) -> None:
        forks.require_own_process()
        super().__init__(**kwargs)
        self.settings = settings
        self.vocabulary_size = vocabulary_size
        self.vocabulary = MissingVocabulary() if vocabulary_size else Vocabulary()

    def take_vocabulary(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "format_version": stored.VERSIONS["model"],
            "reader": self.settings.reader,
            "settings": dataclasses.asdict(self.settings),
            "frozen_layers": [x for x, layer in named_layers(self).items() if not layer.trainable],
            "vocabulary_size": self.vocabulary_size,
            # One string, since Keras would inspect every item of a list.
            "vocabulary": json.dumps(self.vocabulary.words, separators=(",", ":")),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        stored.require_known(config["format_version"], "model", "the model")
        config = stored.with_settings(config)
        del config["format_version"], config["reader"]
        words = json.loads(config.pop("vocabulary", "[]"))
        frozen = config.pop("frozen_layers", None)
        with keras.saving.custom_object_scope(custom_objects):
            model = cls(cls.settings_class(**config.pop("settings")), **config)
        if words:
            model.take_vocabulary(Vocabulary(words))
        if frozen is not None:
            for name, layer in named_layers(model).items():  # outer first, as each sets its inner
                if layer.trainable == (name in frozen):
                    layer.trainable = name not in frozen
        return model

    def load_assets(self, folder: str) -> None:
        """Files before version 3 keep the vocabulary here."""
        if (path := Path(folder, "vocabulary.json")).exists():
            self.take_vocabulary(Vocabulary(json.loads(path.read_text())))

    def save(self, filepath: str | Path, *others: Any, **kwargs: Any) -> None:
        """Keras's `save`, but for the legacy format, which could not be opened again."""
        if Path(filepath).suffix in (".h5", ".hdf5"):
            raise InputError(f"{filepath}: give it the ending .keras, or use save_weights")
        super().save(filepath, *others, **kwargs)

    def save_whole(self, path: Path) -> None:
        """Like `save`, but an interruption leaves the old file as it was."""
        with replacing(path) as draft:
            self.save(draft)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """`keras.saving.load_model` of a file or a run folder, with one-line errors."""
        forks.require_own_process()
        path = _model_file(require_path(path, "model"))
        try:
            with zipfile.ZipFile(path) as archive:
                config = json.loads(archive.read("config.json"))["config"]
            reader = stored.reader_of(config) if "settings" in config else cls.settings_class.reader
            is_ours = reader == cls.settings_class.reader
            model = keras.saving.load_model(path.resolve()) if is_ours else None
        except (ValueError, TypeError, KeyError, OSError, zipfile.BadZipFile) as error:
            cause = str(error).strip().splitlines()[-1].removeprefix("Exception encountered: ")
            raise InputError(
                f"{path}: it can't be loaded as {cls.__name__}: {cause[:300]}"
            ) from error
        if model is None:
            raise other_readers(path, reader)
        if not isinstance(model, cls):
            raise InputError(f"{path}: it holds {type(model).__name__}, not {cls.__name__}")
        return model

    def quantize(self, *_: Any, **__: Any) -> NoReturn:
        """Refused."""
        raise InputError("a reader can't be quantised: Keras has no such form of the GRUs in it")


def _model_file(path: Path) -> Path:
    if is_onnx(path) or (path / "saved_model.pb").exists():
        raise InputError(f"{path} is an export, and this needs the .keras file that it came from")
    file = path / "model.keras" if path.is_dir() else path
    if file.suffix == ".keras" and zipfile.is_zipfile(file):
        return file
    problem = "it is not a whole .keras file" if file.exists() else "there is no such model file"
    if file.name == "model.keras" and file.with_name("checkpoint.h5").exists():
        problem += "; the run's `train` command makes it again from the checkpoint"
    raise InputError(f"{file}: {problem}")
