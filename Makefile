PYTHON ?= python3
MODEL ?= pendulum
OVERLAY ?= accelerator

# Recipes read these from the environment, where spaces and quotes in a path survive.
# `value` keeps make from expanding a $ in one.
$(foreach name,MODEL DATA RUN OVERLAY,$(eval override $(name) := $$(value $(name))))
export MODEL DATA RUN OVERLAY

BIN := .venv/bin
SETUP := .venv/.installed
TOOLS := .venv/tools
BOARD := .venv/board
BOARD_LOCK := board-requirements.lock
BOARD_TESTS := $(addprefix tests/,runtime sensors board on_pynq controlling/test_loop.py \
    controlling/tracking/test_estimator.py controlling/tracking/test_live.py)
CONDA := $(firstword $(foreach name,micromamba mamba conda,$(if $(shell command -v $(name)),$(name))))
LAST_RUN := runs/.last
LOCK := requirements.lock
# FINN's own pins would swap torch for a CUDA build, so it is locked without them, beside what it imports.
FINN := finn-plus==1.6.1
FINN_IMPORTS := 'bitstring<4.4' 'mashumaro[yaml]' mip onnx-passes psutil scikit-learn termcolor
DEEPXDE := build/peers/deepxde
DEEPXDE_LOCK := benchmarks/peers/deepxde.txt
JINNS := build/peers/jinns
JINNS_LOCK := benchmarks/peers/jinns.txt
ADAFRUIT := build/peers/adafruit
CASADI := build/peers/casadi
TORCHDIFFEQ := build/peers/torchdiffeq
ALKAID := build/peers/alkaid
ALKAID_LOCK := benchmarks/peers/alkaid.txt
# SIMULATED= names another file for the simulated data of train-quant, whichever the model.
SIMULATED_PENDULUM = $(or $(SIMULATED),build/simulated-pendulum.csv)
SIMULATED_BLOCK = $(or $(SIMULATED),build/simulated-block.npz)
SIMULATED :=
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1
PYTEST := $(ONE_THREAD) $(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder
PIP := -m pip --disable-pip-version-check

# $(call environment,FOLDER): make a virtual environment, unless a working one is there.
define environment
@$(1)/bin/python $(PIP) --version >/dev/null 2>&1 || { \
    $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
        echo "The locked packages need Python 3.11 or later, and $(PYTHON) is $$($(PYTHON) -V 2>&1)." \
            "Name a newer one, as in: make PYTHON=python3.11 $(MAKECMDGOALS)" >&2; exit 1; }; \
    $(PYTHON) -m venv --clear $(1); }
endef

# $(call install,FOLDER,LOCK): torch alone brings its dependencies, since they differ by platform
# (CUDA's libraries on Linux). Nothing else is resolved, so no package can swap a locked one.
# pip would compile on one core, the packages' own tests included; like pip, we pass over a file that fails.
define install
$(call environment,$(1))
@echo "Installing $(2) into $(1); the first time, this takes a few minutes."
@if grep -q '^torch==' $(2); then $(1)/bin/python $(PIP) install --quiet --no-compile --constraint $(2) torch; fi
@$(1)/bin/python $(PIP) install --quiet --no-compile --no-deps --requirement $(2)
@$(1)/bin/python -W ignore -m compileall -qq -j 0 -x '/tests/' $(1)/lib || true
endef

# $(call from_conda,FOLDER,PACKAGES)
define from_conda
@rm -rf $(1)
@$(CONDA) create --yes --quiet --prefix "$(CURDIR)/$(1)" --override-channels --channel conda-forge $(2)
endef

# $(call relock,LOCK,REQUIREMENTS,UNRESOLVED): resolve in a new environment, keeping the pins that LOCK has.
define relock
rm -rf build/lock
$(call environment,build/lock)
build/lock/bin/python $(PIP) install --quiet --constraint $(1) $(2)
$(if $(3),build/lock/bin/python $(PIP) install --quiet --no-deps $(3))
build/lock/bin/python $(PIP) freeze --all --exclude-editable --exclude pip >build/lock/frozen
{ echo '# Written by `make lock`. To upgrade a package, delete its line and run that again.'; \
    sed -E -e '/^(nvidia-|cuda-|triton==)/d' -e 's/\+.*//' build/lock/frozen; } >$(1)
rm -rf build/lock
endef

.PHONY: help setup tools train-quant demo-control overlay demo-heat reproduce synth sim registers lint test test-host test-board lock clean
.DELETE_ON_ERROR:

help:
	@echo 'make train-quant   fit an equation to logs or a thermal video, then quantize it to RUN/model.onnx'
	@echo '    MODEL=         a model file, or a bundled model (default: pendulum)'
	@echo '    DATA=          a log or a video, or several (simulated by default for pendulum, heat-plate'
	@echo '                   and heat-plate-axes)'
	@echo '    RUN=           the folder for the results (default: runs/ and the name of the model)'
	@echo '    FIT_ARGS=      options for `edgepinn fit`, as in FIT_ARGS="--column phi=Angle:deg"'
	@echo '    QUANT_ARGS=    options for `edgepinn quantize`, as in QUANT_ARGS="--tolerance 3e-3"'
	@echo 'make overlay       compile a run and build its PYNQ-Z1 overlay with Vivado, in overlays/OVERLAY'
	@echo '    RUN=           a quantized run (default: the last of train-quant, which runs if there is none)'
	@echo '    OVERLAY=       accelerator (default: capture and the network), or capture alone'
	@echo '    OVERLAY_ARGS=  options for `edgepinn overlay`, as in OVERLAY_ARGS="--iic edgepinn"'
	@echo 'make synth         compile RUN, with COMPILE_ARGS=, and report the counts and delay that yosys finds'
	@echo 'make demo-heat     five simulated cameras, through calibrate, fuse, fit and quantize, in runs/'
	@echo 'make demo-control  identify a simulated motor pendulum, swing it up, and write RUN/control.html'
	@echo '    CONTROL_ARGS=  options for `edgepinn control`, as in CONTROL_ARGS="--backend rtl"'
	@echo 'make reproduce     the experiments of the dissertation, by its recipe and by ours; it resumes'
	@echo '    REPRODUCE_ARGS=  as in "--seconds 300", the budget of each recipe'
	@echo 'make test          lint, and run every test; in parts: lint, test-board, test-host (which holds sim)'
	@echo 'make registers     write the RTL packages and the pages of the register maps'
	@echo 'make bench-NAME    run benchmarks/NAME.py, as in bench-ode or bench-pde; writes build/bench/NAME.json'
	@echo '                   (the peers that it times install into build/peers/)'
	@echo 'make setup         install into .venv, as the targets above do by themselves'
	@echo '    PYTHON=        the interpreter to use, 3.11 or later (default: python3)'
	@echo 'make tools         install Verilator and yosys from conda-forge into .venv/tools, likewise'
	@echo 'make lock          bring the lock files in line with pyproject.toml'
	@echo 'make clean         remove build/ and the caches; runs/ and .venv stay'

setup: $(SETUP)

$(SETUP): $(LOCK) pyproject.toml
	$(call install,.venv,$(LOCK))
	@$(BIN)/python $(PIP) install --quiet --no-deps --no-build-isolation --editable .
	@$(BIN)/python -m compileall -q sw
	@touch $@

tools: $(TOOLS)/.installed

$(TOOLS)/.installed: | $(SETUP)
ifdef CONDA
	@echo "Installing Verilator and yosys from conda-forge into $(TOOLS)."
	$(call from_conda,$(TOOLS),verilator=5.052 yosys=0.69 ccache tk)
	@touch $@
else
	@echo "There is no micromamba, mamba or conda to install Verilator and yosys with, so the benches use" \
	    "the system's programs. Icarus Verilog is enough to simulate: apt install iverilog tcl."
endif

# The board's Python and packages. PYNQ_REMOTE keeps pynq from compiling its C parts.
$(BOARD)/.installed: $(BOARD_LOCK) pyproject.toml | $(SETUP)
	@echo "Installing Python 3.10 and $(BOARD_LOCK) into $(BOARD)."
ifdef CONDA
	$(call from_conda,$(BOARD),python=3.10 pip)
else
	@python3.10 -m venv --clear $(BOARD)
endif
	@PYNQ_REMOTE=1 $(BOARD)/bin/python $(PIP) install --quiet --no-deps --requirement $(BOARD_LOCK)
	@$(BOARD)/bin/python $(PIP) install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

$(DEEPXDE)/.installed: $(DEEPXDE_LOCK)
	$(call install,$(DEEPXDE),$(DEEPXDE_LOCK))
	@touch $@

$(ADAFRUIT)/.installed $(CASADI)/.installed $(TORCHDIFFEQ)/.installed: build/peers/%/.installed: benchmarks/peers/%.txt | $(SETUP)
	$(BIN)/python $(PIP) install --quiet --no-deps --upgrade --target $(@D) --requirement $<
	@touch $@

$(JINNS)/.installed: $(JINNS_LOCK)
	$(call install,$(JINNS),$(JINNS_LOCK))
	@touch $@

$(ALKAID)/.installed: $(ALKAID_LOCK)
	$(call install,$(ALKAID),$(ALKAID_LOCK))
	@touch $@

# DATA is one path if there is such a file; otherwise it is a list, with the shell's quotes and wildcards.
train-quant: $(SETUP)
	@set -e; \
	run=$${RUN:-runs/$$(basename "$$MODEL" .nt)}; \
	if [ -z "$$DATA" ] && [ "$$MODEL" = pendulum ]; then \
	    echo "No DATA= was given, so this fits a simulated pendulum log, $(SIMULATED_PENDULUM)."; \
	    set -- "$(SIMULATED_PENDULUM)"; \
	    $(BIN)/python examples/simulated_pendulum.py "$$1"; \
	elif [ -z "$$DATA" ] && { [ "$$MODEL" = heat-plate ] || [ "$$MODEL" = heat-plate-axes ]; }; then \
	    echo "No DATA= was given, so this fits a simulated video of a heated block, $(SIMULATED_BLOCK)."; \
	    set -- "$(SIMULATED_BLOCK)"; \
	    $(BIN)/python examples/simulated_block.py "$$1"; \
	elif [ -e "$$DATA" ]; then set -- "$$DATA"; \
	elif printf '%s' "$$DATA" | tr '\n' ';' | grep -q '[$$`;&|<>]'; then \
	    printf 'error: there is no file %s, and a list may not hold any of $$`;&|<>\n' "$$DATA" >&2; exit 1; \
	else eval "set -- $$DATA"; fi; \
	$(BIN)/edgepinn fit "$$MODEL" "$$@" --out "$$run" $(FIT_ARGS); \
	$(BIN)/edgepinn quantize "$$run" $(QUANT_ARGS); \
	mkdir -p runs; printf '%s\n' "$$run" >$(LAST_RUN)

demo-control: $(SETUP)
	@set -e; \
	run=$${RUN:-runs/pendulum-motor}; \
	$(BIN)/python examples/simulated_motor.py build/simulated-motor.csv; \
	$(BIN)/edgepinn fit pendulum-motor build/simulated-motor.csv --out "$$run"; \
	$(BIN)/edgepinn quantize "$$run"; \
	$(BIN)/edgepinn compile "$$run"; \
	$(BIN)/edgepinn control "$$run" --initial phi=0 --mismatch 0.05 --report "$$run/control.html" $(CONTROL_ARGS)

# Sets the shell's `run` to RUN, or to the last run of train-quant, which it makes if there is none.
define last_run
run=$$RUN; \
if [ -z "$$run" ]; then \
    [ -f $(LAST_RUN) ] && [ -d "$$(cat $(LAST_RUN))" ] || $(MAKE) --no-print-directory train-quant; \
    run=$$(cat $(LAST_RUN)); \
fi
endef

overlay: $(SETUP)
	@set -e; \
	if [ "$$OVERLAY" = capture ]; then set --; else $(last_run); set -- "$$run"; fi; \
	$(BIN)/edgepinn overlay --overlay "$$OVERLAY" $(OVERLAY_ARGS) -- "$$@"

# The recording is the demonstration's own, and `record` would not overwrite it.
demo-heat: $(SETUP)
	rm -f build/simulated-rig.mcap
	$(BIN)/python examples/simulated_rig.py build/simulated-rig.mcap
	$(BIN)/edgepinn calibrate build/simulated-rig.mcap --block 80x60x3mm --out runs/demo-heat-calibration.json
	$(BIN)/edgepinn fuse build/simulated-rig.mcap --calibration runs/demo-heat-calibration.json \
	    --out runs/demo-heat-field.nc
	$(BIN)/edgepinn fit heat-plate runs/demo-heat-field.nc --out runs/demo-heat
	$(BIN)/edgepinn quantize runs/demo-heat

reproduce: $(SETUP)
	$(BIN)/python -m benchmarks.reproduce $(REPRODUCE_ARGS)

synth: tools
	@set -e; $(last_run); $(BIN)/edgepinn compile --synthesize $(COMPILE_ARGS) -- "$$run"

sim: tools
	$(PYTEST) tests/hw

registers: $(SETUP)
	$(BIN)/python -m edgepinn.board.registers

lint: $(SETUP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test: lint test-board test-host

test-host: tools
	$(PYTEST) --ignore tests/on_pynq

ifneq ($(CONDA)$(CI)$(shell python3.10 -V 2>/dev/null),)
test-board: $(BOARD)/.installed tools
	$(ONE_THREAD) $(BOARD)/bin/python -m pytest $(BOARD_TESTS)
else
test-board:
	@echo "SKIPPED: the tests in the board's environment need python3.10, or micromamba, mamba or conda."
endif

bench-accelerator bench-capture bench-interfaces bench-overlay bench-rollout bench-synthesis bench-unseen: tools
bench-control: tools $(CASADI)/.installed
bench-board: $(ADAFRUIT)/.installed
bench-methods: $(TORCHDIFFEQ)/.installed
bench-ode: $(DEEPXDE)/.installed
bench-pde: $(DEEPXDE)/.installed $(JINNS)/.installed
bench-accelerator: $(ALKAID)/.installed

bench-%: benchmarks/%.py $(SETUP)
	$(BIN)/python -m benchmarks.$*

lock:
	$(call relock,$(LOCK),--editable '.[dev]' $(FINN_IMPORTS),$(FINN))
	$(call relock,$(DEEPXDE_LOCK),deepxde torch)
	$(call relock,$(JINNS_LOCK),jinns)
	$(call relock,$(ALKAID_LOCK),alkaid)

clean:
	rm -rf build dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache
	find sw tests benchmarks examples -name __pycache__ -prune -exec rm -rf {} +
