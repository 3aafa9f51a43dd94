"""CARC's tables, by name."""

from experiments.tables import ablation, dropout, learning_rate, squad

EXPERIMENTS = {
    script.EXPERIMENT.name: script.EXPERIMENT
    for script in (squad, ablation, learning_rate, dropout)
}
TARGETS = {name: name for name in EXPERIMENTS} | {"squad": "reproduce-squad"}  # of make
