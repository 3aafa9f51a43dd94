# Every target first builds .venv if it has to. docs/experiments.md describes the variables.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
TORCH_READY := .venv-torch/ready
TEACHER_READY := .venv-teacher/ready

# Only a variable on make's own command line counts: names like DATA are common in environments.
given = $(if $(filter command line,$(origin $(1))),$(value $(1)))
quoted = '$(subst ','\'',$(1))'
path = $(if $(filter ~/%,$(firstword $(1))),"$$HOME"$(call quoted,$(subst ~/,/,$(1))),$(call quoted,$(1)))
option = $(if $(call given,$(1)),--$(2) $(call path,$(call given,$(1))))
# BACKEND=torch runs the tables on PyTorch, in an environment of its own.
CHOSEN_BACKEND := $(or $(call given,BACKEND),tensorflow)
$(if $(filter tensorflow torch,$(CHOSEN_BACKEND)),,$(error BACKEND must be tensorflow or torch, not $(CHOSEN_BACKEND)))
BACKEND_READY := $(if $(filter torch,$(CHOSEN_BACKEND)),$(TORCH_READY),$(READY))
PYTHON_MODULE := $(if $(call given,BACKEND),KERAS_BACKEND=$(CHOSEN_BACKEND) )$(dir $(BACKEND_READY))bin/python -m
CHANGES = $(foreach pair,$(call given,SET),--set $(call quoted,$(pair)))
SWEEP = $(call option,BUDGET,budget) $(call option,STEPS,steps) $(call option,CELL,cell) \
	$(call option,RUNS,runs) $(call option,NOTE,note) $(CHANGES)
FILES = $(call option,TRAIN,train) $(call option,DEV,dev) $(call option,VECTORS,vectors)
CARC = $(SWEEP) $(FILES) $(call option,RECIPE,recipe) $(call option,SEEDS,seeds) $(call option,INIT,init)
ASREADER = $(SWEEP) $(call option,MODELS,models) $(call option,DATA,data)
BUNDLED = $(call option,TRAIN,train) $(call option,UNANSWERABLE,unanswerable) \
	$(call option,VECTORS,vectors) $(call option,STEPS,steps) $(call option,RUNS,runs) $(CHANGES)

.PHONY: demo setup test test-torch data reproduce-squad ablation learning-rate dropout table \
	reproduce-cbt reproduce-cnn report benchmark bundled-model bundled-graph bundled-asreader \
	paper-model check-gpu

demo: $(READY)
	@$(BIN)/python -m reader_cli.demo

setup: $(READY)

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist worksteal

# Trains on PyTorch where there is no TensorFlow, and goes on from the result on TensorFlow.
test-torch: $(READY) $(TORCH_READY)
	$(BIN)/pytest -m torch

data: $(BACKEND_READY)
	@$(PYTHON_MODULE) experiments data

reproduce-squad: $(BACKEND_READY)
	@$(PYTHON_MODULE) experiments carc squad $(CARC)

ablation learning-rate dropout: $(BACKEND_READY)
	@$(PYTHON_MODULE) experiments carc $@ $(CARC)

table: $(BACKEND_READY)
	@$(PYTHON_MODULE) experiments carc $(call path,$(call given,TABLE)) $(CARC)

reproduce-cbt: $(BACKEND_READY)
	@$(PYTHON_MODULE) experiments cloze $(call quoted,cbt-$(or $(call given,KIND),NE)) $(ASREADER)

reproduce-cnn: $(BACKEND_READY)
	@$(PYTHON_MODULE) experiments cloze $(call quoted,$(or $(call given,CORPUS),cnn)) $(ASREADER)

report: $(BACKEND_READY)
	@$(PYTHON_MODULE) experiments report $(call option,RUNS,runs)

benchmark: $(READY)
	@$(BIN)/python -m experiments.benchmark $(FILES) $(call option,CLOZE,cloze) \
		$(call option,BUDGET,budget) $(call option,RUNS,runs)

# The teacher has an environment of its own, since PyTorch would replace TensorFlow's cuDNN.
bundled-model: $(READY) $(TEACHER_READY)
	@KERAS_BACKEND=torch .venv-teacher/bin/python -m experiments.bundled.making $(BUNDLED) --only-teacher
	@$(BIN)/python -m experiments.bundled.making $(BUNDLED)

bundled-graph: $(READY)
	$(BIN)/python -c 'from carc_tf import bundled_model; bundled_model.write_graph_beside()'
	$(BIN)/asreader export --format onnx --out asreader_tf/bundled/model.onnx

bundled-asreader: $(READY)
	@$(BIN)/python -m experiments.bundled.cloze $(call option,BOOKS,books) $(call option,DATA,data) \
		$(call option,STEPS,steps) $(call option,RUNS,runs) $(CHANGES)

paper-model: $(READY)
	@$(BIN)/python -m experiments.bundled.paper $(call path,$(call given,RUN))

check-gpu: $(BACKEND_READY)
	@$(PYTHON_MODULE) experiments.check_gpu $(call option,STEPS,steps) $(CHANGES)

# A finished environment keeps its Python, unless PYTHON= names another.
python_of = $(if $(or $(call given,PYTHON),$(if $(wildcard $(1)/ready),,new)),$(PYTHON),$(1)/bin/python)
if_other_python = $(if $(call given,PYTHON),$(if $(shell $(PYTHON) scripts/environment.py $(1)),FORCE))

# .venv gains the `gpu` extra once a card is seen, and keeps it: its `ready` file lists its extras.
# GPU_EXTRA=yes or no decides instead, where only the machines with no card reach PyPI.
HAS_GPU := $(shell grep -qs gpu $(READY) && echo yes)
SEES_CARD = $(shell nvidia-smi -L 2>/dev/null | grep -q '^GPU' && echo yes)
$(if $(filter-out yes no,$(call given,GPU_EXTRA)),$(error GPU_EXTRA must be yes or no, not $(GPU_EXTRA)))
ADDS_GPU := $(if $(HAS_GPU),,$(filter yes,$(or $(call given,GPU_EXTRA),$(SEES_CARD))))
EXTRAS := dev,export,tensorboard
ifneq ($(HAS_GPU)$(ADDS_GPU),)
EXTRAS := $(EXTRAS),gpu
endif
LISTS := requirements/common.txt constraints.txt

$(READY): pyproject.toml requirements/tensorflow.txt $(LISTS) $(call if_other_python,.venv) \
		$(if $(ADDS_GPU),FORCE)
	@$(call python_of,.venv) scripts/environment.py .venv --editable '.[$(EXTRAS)]'
	@echo $(EXTRAS) > $@

$(TORCH_READY): requirements-torch.txt $(LISTS) $(call if_other_python,.venv-torch)
	@$(call python_of,.venv-torch) scripts/environment.py .venv-torch -r requirements-torch.txt
	@touch $@

$(TEACHER_READY): requirements-torch.txt $(LISTS) $(call if_other_python,.venv-teacher)
	@$(call python_of,.venv-teacher) scripts/environment.py .venv-teacher -r $< transformers
	@touch $@

FORCE:
