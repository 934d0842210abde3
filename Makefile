# Each target sets up .venv with what it needs. ARGS goes to the command: make compute ARGS="--study quick"
PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --constraint requirements.lock
TORCH := $(shell grep '^torch==' requirements.lock)

ifneq ($(wildcard ../shared/data),)
export SIMATLAS_DATA ?= $(abspath ../shared/data)
endif

.PHONY: compute dashboard site test lint bench lock

compute: .venv/.models
	$(BIN)/simatlas compute $(ARGS)

dashboard site: .venv/.light
	$(BIN)/simatlas $@ $(ARGS)

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev .venv/.peers
	$(BIN)/python -m benchmarks $(ARGS)

lock: .venv/.dev
	{ echo '# The tested versions, used as pip constraints. `make lock` writes them from .venv.'; \
	  $(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//'; } > requirements.lock

.venv/.light: pyproject.toml requirements.lock
	@test -x $(BIN)/python || $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "simatlas needs Python 3.11 or later: run make PYTHON=/path/to/python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --editable .
	touch $@

# On x86 Linux the default torch wheel requires gigabytes of CUDA libraries. Without an NVIDIA GPU, install the CPU build.
.venv/.models: .venv/.light
	@test "$$(uname -sm)" != "Darwin x86_64" || { echo "PyTorch has no current build for Intel Macs, so models cannot be installed."; exit 1; }
	if [ "$$(uname -sm)" = "Linux x86_64" ] && ! nvidia-smi >/dev/null 2>&1; then \
	  $(BIN)/python $(INSTALL) "$(TORCH)+cpu" 2>/dev/null || \
	  $(BIN)/python $(INSTALL) "$(TORCH)+cpu" --extra-index-url https://download.pytorch.org/whl/cpu; \
	fi
	$(BIN)/python $(INSTALL) --editable ".[models]"
	touch $@

.venv/.dev: .venv/.models
	$(BIN)/python $(INSTALL) --editable ".[models,cluster,dev]"
	touch $@

# The peer libraries are installed outside the product environment, and use its torch and transformers.
.venv/.peers: benchmarks/peers.txt .venv/.models
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target .venv/peers --requirement $<
	touch $@
