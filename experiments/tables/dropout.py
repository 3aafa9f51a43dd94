"""Table 4: the keep probability, on training and on held-out questions."""

from experiments.tables.declarations import WHOLE_MODEL, Claim, Experiment, Row

PAPER = {0.5: "worst on both", 0.6: "best", 0.65: "between", 0.7: "between", 0.8: "widest gap"}
LABELS = {keep: f"keep {keep} (drop {1 - keep:.2g})" for keep in PAPER}


def against_the_rest(text: str, keep: float, measure: str, lower: bool = False) -> Claim:
    others = [label for other, label in LABELS.items() if other != keep]
    return Claim(text, LABELS[keep], others, measure, lower)


EXPERIMENT = Experiment(
    name="dropout",
    title="Table 4: dropout",
    rows=[Row(LABELS[keep], {"keep_prob": keep}, paper) for keep, paper in PAPER.items()],
    columns=("train loss", "train EM", "train F1", "loss", "EM", "F1", "loss gap"),
    base=LABELS[0.6],
    claims=[
        against_the_rest("0.6 is best", 0.6, "F1"),
        against_the_rest("0.8 has the widest gap in loss", 0.8, "loss gap"),
        against_the_rest("0.5 is worst on held-out questions", 0.5, "F1", lower=True),
        against_the_rest("0.5 is worst on training questions", 0.5, "train F1", lower=True),
    ],
    note="All figures are with dropout off. Training figures are on a fixed sample.",
    published=[WHOLE_MODEL],
    short_questions=1_750,  # 1,000 steps on them are the paper's 29 epochs
)
