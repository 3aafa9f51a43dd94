"""Figures 2 and 3: EM and F1 against steps, with the paper's optimiser and with ours."""

from experiments.tables.declarations import WHOLE_MODEL, Claim, Experiment, Row

PAPER = {
    0.01: "71.3 EM at 25,000, then unstable",
    0.001: "72.7 EM at 40,000, the best",
    0.0001: "still rising at 50,000, the worst",
}
PAPER_CURVES = {0.01: [(25_000, 71.3)], 0.001: [(40_000, 72.7)]}
# Adadelta's rows have `paper-literal`'s settings, and Adam's have those of the table's recipe.
OPTIMISERS: dict[str, dict[str, object]] = {
    "Adadelta": {"optimizer": "adadelta", "weight_decay": 0, "average_weights": 0},
    "Adam": {"optimizer": "adam"},
}
NOISE = 1.0  # about two standard errors of EM on dev


def claims_for(name: str) -> list[Claim]:
    high, middle, low = (f"{name} {rate}" for rate in PAPER)
    return [
        Claim(f"{name}: 0.001 is best", middle, [high, low]),
        Claim(f"{name}: 0.0001 is worst", low, [high, middle], lower=True),
        Claim(f"{name}: 0.001 reaches 72.7 EM", middle, [72.7], "EM", or_equal=True),
        Claim(f"{name}: 0.01 is unstable in the second half", high, [NOISE], "late fall in EM"),
        Claim(f"{name}: 0.0001 is still rising at the end", low, [NOISE / 2], "late rise in EM"),
    ]


EXPERIMENT = Experiment(
    name="learning-rate",
    title="Figures 2 and 3: the learning rate",
    rows=[
        Row(
            f"{name} {rate}",
            optimiser | {"learning_rate": rate},
            paper=PAPER[rate],
            panel=name,
            paper_curve=PAPER_CURVES.get(rate, ()),
        )
        for name, optimiser in OPTIMISERS.items()
        for rate in PAPER
    ],
    claims=[claim for name in OPTIMISERS for claim in claims_for(name)],
    published=[WHOLE_MODEL],
    note="The paper names Adadelta, which barely learns at its rates, so Adam is run too. A late "
    "fall is the deepest in the second half, and a late rise is over the last fifth. They have no "
    f"intervals, and count from {NOISE:g} and {NOISE / 2:g} EM.",
)
