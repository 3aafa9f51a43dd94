# Every target first builds .venv if it has to. docs/experiments.md describes the variables.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
TORCH_READY := .venv-torch/ready
PIP := -m pip install --disable-pip-version-check --constraint constraints.txt
EXTRAS = dev$(shell nvidia-smi -L 2>/dev/null | grep -q '^GPU' && echo ,gpu)

# Only a variable on make's own command line counts: names like DATA are common in environments.
given = $(if $(filter command line,$(origin $(1))),$(value $(1)))
quoted = '$(subst ','\'',$(1))'
path = $(if $(filter ~/%,$(firstword $(1))),"$$HOME"$(call quoted,$(subst ~/,/,$(1))),$(call quoted,$(1)))
option = $(if $(call given,$(1)),--$(2) $(call path,$(call given,$(1))))
SWEEP = $(call option,BUDGET,budget) $(call option,STEPS,steps) $(call option,CELL,cell) \
	$(call option,RUNS,runs) $(call option,NOTE,note) \
	$(foreach pair,$(call given,SET),--set $(call quoted,$(pair)))
FILES = $(call option,TRAIN,train) $(call option,DEV,dev) $(call option,VECTORS,vectors)
CARC = $(SWEEP) $(FILES) $(call option,RECIPE,recipe) $(call option,SEEDS,seeds)
ASREADER = $(SWEEP) $(call option,MODELS,models) $(call option,DATA,data)

.PHONY: demo setup test test-torch data reproduce-squad ablation learning-rate dropout \
	reproduce-cbt reproduce-cnn report benchmark check-gpu

demo: $(READY)
	@$(BIN)/python -m reader_cli.demo

setup: $(READY)

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist worksteal

# Trains on PyTorch where there is no TensorFlow, and goes on from the result on TensorFlow.
test-torch: $(READY) $(TORCH_READY)
	$(BIN)/pytest -m torch

data: $(READY)
	@$(BIN)/python -m experiments data

reproduce-squad: $(READY)
	@$(BIN)/python -m experiments carc squad $(CARC)

ablation learning-rate dropout: $(READY)
	@$(BIN)/python -m experiments carc $@ $(CARC)

reproduce-cbt: $(READY)
	@$(BIN)/python -m experiments cloze $(call quoted,cbt-$(or $(call given,KIND),NE)) $(ASREADER)

reproduce-cnn: $(READY)
	@$(BIN)/python -m experiments cloze $(call quoted,$(or $(call given,CORPUS),cnn)) $(ASREADER)

report: $(READY)
	@$(BIN)/python -m experiments report $(call option,RUNS,runs)

benchmark: $(READY)
	@$(BIN)/python -m experiments.benchmark $(FILES) $(call option,CLOZE,cloze) \
		$(call option,BUDGET,budget) $(call option,RUNS,runs)

check-gpu: $(READY)
	@$(BIN)/python -m experiments.check_gpu

check_python = $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { echo \
	"Keras needs Python 3.11 or newer, and $(PYTHON) is $$($(PYTHON) -V 2>&1)." \
	"Name another: make setup PYTHON=python3.11" >&2; exit 1; }

$(READY): pyproject.toml constraints.txt
	@$(check_python)
	@echo "Installing into .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/python $(PIP) --quiet --editable '.[$(EXTRAS)]' >&2
	@touch $@

$(TORCH_READY): requirements-torch.txt constraints.txt
	@$(check_python)
	@echo "Installing into .venv-torch" >&2
	@$(PYTHON) -m venv .venv-torch
	@.venv-torch/bin/python $(PIP) --quiet --requirement requirements-torch.txt >&2
	@touch $@
