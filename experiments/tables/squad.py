"""Table 2: CARC beside the published readers."""

from experiments.tables.declarations import CAPPED_TOKENS, WHOLE_MODEL, Claim, Experiment, Row

_RNET_BATCH = 64

EXPERIMENT = Experiment(
    name="squad",
    title="Table 2: CARC on SQuAD",
    rows=[Row("CARC", paper=WHOLE_MODEL[1])],
    columns=("EM", "F1", "LCS F1", "capped EM", "capped F1"),
    claims=[
        Claim("CARC reaches 72.9 EM", "CARC", [72.9], "EM", or_equal=True),
        Claim("CARC reaches 81.8 F1", "CARC", [81.8], or_equal=True),
        Claim("CARC beats R-Net, the best of its rivals (79.5 F1 on dev)", "CARC", [79.5]),
    ],
    note="The paper sets its figure against its rivals' test figures. SQuAD's test set is hidden, "
    "so ours are dev figures. The paper's answers have any length. The capped ones are the same "
    f"weights' best of up to {CAPPED_TOKENS} tokens, which is R-Net's limit.",
    published=[
        ("Match-LSTM, dev", "64.1 / 73.9"),
        ("DCN, dev", "65.4 / 75.6"),
        ("BiDAF, dev", "67.7 / 77.3"),
        ("R-Net, dev", "71.1 / 79.5"),
        ("S-Norm, test", "72.1 / 81.0"),
    ],
    published_curves={  # examples seen, and F1
        "HKUST's R-Net": [
            (steps * _RNET_BATCH, f1)
            for steps, f1 in [(3_500, 60.0), (5_000, 70.0), (10_000, 75.5), (20_000, 77.9)]
        ]
    },
)
