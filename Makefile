# Tools for development are kept beside the product's own downloads.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/stancestream-tools
CONDA ?= $(firstword $(shell command -v micromamba; command -v mamba; command -v conda) micromamba)

GOLANGCI_VERSION := v2.15.0
LLAMA_VERSION := 9222
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
LLAMA_SERVER := $(TOOLS)/llama.cpp-$(LLAMA_VERSION)/bin/llama-server
# PyTorch and ONNX are there for their types, at the versions of internal/embedded/glan.go.
PYTHON_LINT_PACKAGES := python=3.12 ruff=0.15.9 mypy=1.20.0 'pytorch=2.10.0=cpu*' onnx=1.21.0
PYTHON_LINT := $(TOOLS)/python-lint-$(firstword $(shell echo $(PYTHON_LINT_PACKAGES) | cksum))
PYTHON_CONFIG := internal/train/python/pyproject.toml
PYTHON_FILES := $(wildcard internal/train/*/*.py cmd/stancestream/testdata/*.py internal/bench/*.py)
KAFKA_JARS := $(TOOLS)/kafka-$(firstword $(shell cksum .ci/kafka/pom.xml))

# The race detector needs a C compiler. Without one, the tests run without it.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: run build test test-full test-faults lint lint-python

run: build
	bin/stancestream demo

build:
	go build -o bin/stancestream ./cmd/stancestream

test:
	go test $(RACE) -timeout 30m ./...

# Adds Apache Kafka, Ollama and llama-server, Chromium, a simulated month of Reddit, and GLAN on PyTorch and ONNX Runtime.
test-full: test $(KAFKA_JARS) $(LLAMA_SERVER)
	TEST_KAFKA_JARS="$(KAFKA_JARS)" TEST_LLAMA_SERVER="$(LLAMA_SERVER)" \
		go test $(RACE) -count=1 -timeout 30m -tags full -run 'ApacheKafka|RealModelServers|InABrowser' ./internal/e2e
	go test -count=1 -timeout 40m -tags full -run 'ForAMonth' ./internal/e2e
	go test -count=1 -timeout 30m -tags full -run 'GLAN' ./internal/train ./cmd/stancestream

# Separate processes on Apache Kafka, under seeded schedules of faults.
SEEDS ?= 2
test-faults: $(KAFKA_JARS)
	TEST_KAFKA_JARS="$(KAFKA_JARS)" go test -count=1 -timeout 2h -tags full -run 'FaultsLeave' ./internal/e2e -seeds $(SEEDS)

lint: $(GOLANGCI) lint-python
	$(GOLANGCI) run ./...

lint-python: $(PYTHON_LINT)/bin/mypy
	$(PYTHON_LINT)/bin/ruff check --no-cache --config $(PYTHON_CONFIG) $(PYTHON_FILES)
	$(PYTHON_LINT)/bin/ruff format --no-cache --config $(PYTHON_CONFIG) --diff $(PYTHON_FILES)
	$(PYTHON_LINT)/bin/mypy --cache-dir $(PYTHON_LINT)/mypy-cache --config-file $(PYTHON_CONFIG) $(PYTHON_FILES)

$(PYTHON_LINT)/bin/mypy:
	$(CONDA) create --yes --quiet --prefix "$(PYTHON_LINT)" --override-channels --channel conda-forge $(PYTHON_LINT_PACKAGES)

$(GOLANGCI):
	GOBIN="$(dir $@)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(KAFKA_JARS):
	mvn --batch-mode --quiet --file .ci/kafka/pom.xml org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies -DoutputDirectory="$@.part"
	mv "$@.part" "$@"

$(LLAMA_SERVER):
	$(CONDA) create --yes --quiet --prefix "$(TOOLS)/llama.cpp-$(LLAMA_VERSION)" --override-channels --channel conda-forge 'llama.cpp=$(LLAMA_VERSION)=cpu*'
