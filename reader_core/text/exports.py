"""What an export says of itself, and running an ONNX one."""

import json
import os
from collections.abc import Callable, Mapping
from types import ModuleType, SimpleNamespace
from typing import Any

from reader_core import stored
from reader_core.errors import InputError, other_readers, require_path
from reader_core.model_names import is_onnx
from reader_core.types import Inputs

DESCRIPTION = "reader.json"  # a key of an ONNX file's metadata, or one of a SavedModel's assets


def import_onnxruntime() -> ModuleType:
    """The one place that imports it, since it reports to its makers unless it is told not to."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import, which would store a device id
    import onnxruntime  # noqa: TID251

    onnxruntime.disable_telemetry_events()  # Windows's tracing ignores the variable
    return onnxruntime


def open_onnx(given: object, reader: str) -> tuple[dict[str, Any], Callable[[Inputs], Inputs]]:
    """The description of an export of this `reader`, and a function from a batch to its outputs."""
    onnxruntime = import_onnxruntime()
    path = require_path(given, "model")
    if not path.exists():
        raise InputError(f"{path}: there is no such model file")
    if not is_onnx(path):
        raise InputError(f"{path}: this is no .onnx file; make one with `{reader} export`")
    options = onnxruntime.SessionOptions()
    # Batches run side by side instead. With no threads of its own, it also survives a fork.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        runtime = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors have no narrower base
        cause = str(error).strip().splitlines()[0][-200:]
        raise InputError(f"{path}: it is not a whole ONNX file ({cause})") from error
    if not (text := runtime.get_modelmeta().custom_metadata_map.get(DESCRIPTION)):
        raise InputError(f"{path}: it has no vocabulary, so it is not from `{reader} export`")
    description = json.loads(text)
    if description["reader"] != reader:
        raise other_readers(path, description["reader"])
    taken = [node.name for node in runtime.get_inputs()]
    names = [node.name for node in runtime.get_outputs()]

    def run(inputs: Inputs) -> Inputs:
        outputs = runtime.run(names, {name: inputs[name] for name in taken})
        return dict(zip(names, outputs, strict=True))

    return description, run


def settings_in(description: Mapping[str, Any]) -> SimpleNamespace:
    stored.require_known(description["format_version"], "export", "the export")
    return SimpleNamespace(**stored.settings(description["settings"], description["reader"]))
