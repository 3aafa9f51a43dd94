"""A page that shows how a model read one question."""

import base64
import html
import io
from typing import Any

import numpy as np

from carc_reader.examples import Example
from carc_reader.reading import Reading
from carc_tf.model import CARC

_ANSWERS_SHOWN = 5


class Page(str):
    """HTML that a notebook shows in a frame, so that its styles and script stay its own."""

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width: 100%; height: 700px; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self)}"></iframe>'


def explain(model: CARC, question: str, context: str) -> Page:
    """One self-contained HTML page. Of a long context it shows the window with the answer.

    It follows `question` through the layers of `model`, which is a Keras one.
    """
    import jinja2  # slow to import, like matplotlib below

    reading = Reading(model, [Example("", question, context)])
    spans = next(reading.spans(_ANSWERS_SHOWN))
    best, corpus = spans[0], reading.corpus
    inputs, question_words, words = reading.preprocessed(0, best.window)
    log_probs, batch_maps = model.infer(model.inspect, inputs)
    maps = {name: values[0].astype(np.float32) for name, values in batch_maps.items()}

    offsets = corpus.offsets[slice(*best.window)].tolist()
    follows = [start for start, _ in offsets[1:]] + [offsets[-1][1]]
    page: dict[str, Any] = {
        "question": question,
        "question_words": question_words,
        "words": words,
        "gaps": [context[end:start] for (_, end), start in zip(offsets, follows, strict=True)],
        "excerpt": (offsets[0][0], offsets[-1][1]),
        "is_excerpt": best.window != tuple(corpus.passages[0]),
        "context": context,
        "answers": [reading.answer(0, span) for span in spans],
        "first": best.first - best.window[0],
        "last": best.last - best.window[0],
        "start": np.exp(log_probs[0, 0]).tolist(),
        "end": np.exp(log_probs[0, 1]).tolist(),
        "is_chance": model.settings.no_answer,
        "relevance": maps["filter"].tolist() if "filter" in maps else None,
        "is_coattention": model.settings.attention == "coattention",
        "attention_image": _image(maps["attention"].T),
        "self_attention": None,
    }
    if "self_attention" in maps:
        relative = maps["self_attention"] / maps["self_attention"].max(axis=1, keepdims=True)
        page["self_attention"] = base64.b64encode((255 * relative).astype(np.uint8)).decode()
        page["self_attention_image"] = _image(relative)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("carc_tf"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return Page(environment.get_template("explanation.html").render(page))


def _image(weights: np.ndarray) -> str:
    """A data address of a picture with one pixel for each weight from 0 to 1."""
    from matplotlib.image import imsave

    picture = io.BytesIO()
    imsave(picture, weights, vmin=0, vmax=1, cmap="Blues", metadata={"Software": "carc-tf"})
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
