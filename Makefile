PYTHON ?= python3
BIN := .venv/bin
RAVQBOT := $(BIN)/ravqbot
DEMO_PORT := --port emu:demo/pico.img

.PHONY: demo test test-host test-long lint bench library image chips

demo: image  ## Teach a virtual Pico one lap, let it drive one, and verify its log
	rm -rf demo
	$(RAVQBOT) flash $(DEMO_PORT) --board pico-5
	$(RAVQBOT) run $(DEMO_PORT) --teach 1250 --drive 1450 --plot demo/paths.png
	$(RAVQBOT) pull $(DEMO_PORT) --out demo/logs
	$(RAVQBOT) verify demo/logs
	@echo "Both paths are in demo/paths.png"

test: image  ## A short form of every check
	$(BIN)/pytest -n auto --dist worksteal

test-host: .venv/installed  ## The tests that need no emulator
	$(BIN)/pytest -n auto --dist worksteal --ignore tests/emulated --ignore tests/hil

test-long: image  ## Full-length emulator runs and sweeps
	$(BIN)/pytest -n auto --dist worksteal -m long

lint: .venv/stubs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file firmware/mypy.ini

bench: image  ## Every figure in docs/performance.md
	$(RAVQBOT) bench --port emu
	$(BIN)/python benchmarks/robot.py
	$(BIN)/python benchmarks/host.py
	$(BIN)/python benchmarks/library.py

library: .venv/installed  ## The learner as a package for `mpremote mip install`
	$(RAVQBOT) library --out dist/library --force

image: .venv/installed  ## MicroPython for the virtual robot, downloaded or built once and cached
	$(BIN)/python -m ravqbot.emulator.micropython

chips: .venv/installed  ## MicroPython for the other chips' tests, built once and cached
	PYTHONPATH=tests $(BIN)/python -m support.chips

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

.venv/stubs: .venv/installed
	$(BIN)/pip install --quiet --upgrade --no-deps --target $@ 'micropython-rp2-rpi_pico_w-stubs~=1.25.0' 'micropython-stdlib-stubs~=1.25.0'
	touch $@
