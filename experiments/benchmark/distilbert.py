"""DistilBERT on the same questions: in float32, with windows of 384 tokens, sorted batches."""

import io
from collections.abc import Callable, Sequence

import torch
import transformers

from experiments.benchmark.timing import PASSAGE_WORDS, Result, latencies, seconds
from reader_core.cores import usable_cores
from reader_core.text.exports import import_onnxruntime

NAME = "distilbert/distilbert-base-cased-distilled-squad"
_BATCH_SIZE = 8


def run(pairs: Sequence[tuple[str, str]], questions: int, runtime: str) -> Result:
    """`runtime` is "torch" or "onnx"."""
    device = "cuda" if torch.cuda.is_available() and runtime == "torch" else "cpu"
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(NAME).to(device).eval()
    logits_of = _on_onnx_runtime(model) if runtime == "onnx" else lambda **batch: model(**batch)[:2]

    @torch.inference_mode()
    def answer_all(some: Sequence[tuple[str, str]]) -> list:
        texts = ([pair[side] for pair in some] for side in (0, 1))
        encoded = tokenizer(
            *texts,
            truncation="only_second",
            max_length=384,
            stride=128,
            return_overflowing_tokens=True,
        )
        windows, spans = sorted(encoded["input_ids"], key=len), []
        for first in range(0, len(windows), _BATCH_SIZE):
            batch = tokenizer.pad({"input_ids": windows[first:][:_BATCH_SIZE]}, return_tensors="pt")
            start, end = logits_of(**batch.to(device))
            scores = start.softmax(1)[:, :, None] * end.softmax(1)[:, None]
            spans += scores.triu().flatten(1).argmax(1).tolist()
        return spans

    sample = pairs[:: max(1, len(pairs) // questions)]  # the whole dev set would take minutes
    answer_all(sample[:_BATCH_SIZE])
    speed = {"examples/s": len(sample) / seconds(lambda: answer_all(sample))}
    return speed | latencies(lambda *pair: answer_all([pair]), pairs, PASSAGE_WORDS)


def _on_onnx_runtime(model: torch.nn.Module) -> Callable:
    names, graph = ["input_ids", "attention_mask"], io.BytesIO()
    padded = torch.tensor([[1, 1, 1], [1, 1, 0]])
    axes = {name: {0: "batch", 1: "tokens"} for name in names}
    model.set_attn_implementation("eager")  # the form whose operations ONNX Runtime fuses
    torch.onnx.export(
        model, (padded, padded), graph, input_names=names, dynamic_axes=axes, dynamo=False
    )
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    runtime = onnxruntime.InferenceSession(graph.getvalue(), options, ["CPUExecutionProvider"])
    torch.set_num_threads(1)  # idle threads of PyTorch's would spin on the same cores
    return lambda **batch: map(
        torch.from_numpy, runtime.run(None, {name: batch[name].numpy() for name in names})
    )
