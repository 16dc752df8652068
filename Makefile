PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
CHART := manifests/chart/Chart.yaml

.PHONY: run test quick pods lint bench generated image

run: $(READY)
	@$(BIN)/python examples/demo.py

test: $(READY)
	$(BIN)/pytest

quick: $(READY)
	$(BIN)/pytest -q -m "not slow"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(READY)
	$(BIN)/python -m bench $(ARGS)

generated: $(READY)
	sed -E -i.old 's/^(version|appVersion): .*/\1: "$(VERSION)"/' $(CHART) && rm $(CHART).old
	$(BIN)/keelhook explain --markdown > docs/rules.md
	$(BIN)/keelhook manifests > manifests/base/keelhook.yaml
	$(BIN)/keelhook manifests --for-chart > manifests/chart/files/catalog.yaml

IMAGE ?= keelhook:$(VERSION)
# The first that works: docker may be there as a client with no engine.
BUILDER ?= $(shell for tool in docker podman buildah; do \
	$$tool info >/dev/null 2>&1 && echo $$tool && break; done)

image:
	@test -n "$(BUILDER)" || { echo "make image needs a working docker, podman or buildah" >&2; exit 1; }
	$(BUILDER) build --tag $(IMAGE) $(ARGS) .

# Needs a KUBECONFIG for an empty cluster, such as kind's, whose nodes have the image.
pods: $(READY)
	$(BIN)/pytest tests/pods --pod-image=$(IMAGE) --released-image=$(RELEASED_IMAGE) $(ARGS)

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@
