"""DistilBERT on the same questions: float32 PyTorch, windows of 384 tokens, sorted batches."""

from collections.abc import Sequence

import torch
import transformers

from experiments.benchmark.timing import PASSAGE_WORDS, Result, latencies, seconds

NAME = "distilbert/distilbert-base-cased-distilled-squad"
_BATCH_SIZE = 8


def run(pairs: Sequence[tuple[str, str]], questions: int) -> Result:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(NAME).to(device).eval()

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
            output = model(**batch.to(device))
            scores = (
                output.start_logits.softmax(1)[:, :, None] * output.end_logits.softmax(1)[:, None]
            )
            spans += scores.triu().flatten(1).argmax(1).tolist()
        return spans

    sample = pairs[:: max(1, len(pairs) // questions)]  # the whole dev set would take minutes
    answer_all(sample[:_BATCH_SIZE])
    speed = {"examples/s": len(sample) / seconds(lambda: answer_all(sample))}
    return speed | latencies(lambda *pair: answer_all([pair]), pairs, PASSAGE_WORDS)
