"""What the runs measured, as JSON files. Reports are made from these and nothing else.

records/CELL-STEPS.json              one cell at one budget
records/CELL-STEPS.answers.json.gz   its dev answers, as SQuAD predictions
fingerprints/CELL.json               what the code that trains a cell computes
NAME/sweep.json                      which records are the rows of one table
"""

import base64
import gzip
import json
import zlib
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from reader_core import stored
from reader_core.errors import InputError
from reader_core.files.writing import replacing, write_text

ANSWERS = "dev-answers.json.gz"  # beside a report, in the folder of a row

Record = dict[str, Any]


def write(path: Path, record: Record) -> None:
    version = {"format_version": stored.VERSIONS["record"]}
    fields = (version | record | version).items()
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in fields)
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read(path: Path) -> Record:
    try:
        record = json.loads(path.read_bytes())
        version = record["format_version"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged: delete it and run the sweep again") from None
    stored.require_known(version, "record", path)
    return stored.record(record)


def locked(runs: Path) -> filelock.BaseFileLock:
    """Jobs that share a folder of runs take turns to give out its names."""
    return filelock.FileLock(runs / ".lock")


def record_path(runs: Path, name: str) -> Path:
    return runs / "records" / f"{name}.json"


def answers_path(runs: Path, name: str) -> Path:
    return record_path(runs, name).with_suffix(".answers.json.gz")


def write_answers(path: Path, answers: dict[str, str]) -> None:
    with replacing(path) as draft:
        draft.write_bytes(gzip.compress(json.dumps(answers).encode(), mtime=0))


def pack(values: Any) -> str:
    """A figure for each question, as compressed float32."""
    return base64.b64encode(zlib.compress(np.asarray(values, "<f4").tobytes(), 9)).decode()


def unpack(text: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), "<f4").astype(np.float64)
