PYTHON ?= python3
BIN := .venv/bin
PACKAGES := cli config daemon models pipelines
# Debian packages that the tests run against.
TEST_PROGRAMS := asterisk-moh-opsound-wav chromium ffmpeg iproute2 mosquitto openssl postgresql prometheus sip-tester

SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
apt_install = $(SUDO) apt-get update -qq && \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(1)

.PHONY: run test setup lint bench test-programs

run: .venv/installed
	$(BIN)/voxscreen serve --demo

test: setup test-programs
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist loadfile

setup: .venv/installed-dev

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup test-programs .venv/peers
	$(BIN)/python -m benchmarks

.venv/peers: | $(BIN)/pip
	$(BIN)/pip install --quiet --target $@ 'pipecat-ai[websocket]==1.15.0' uvicorn

test-programs:
	@dpkg -s $(TEST_PROGRAMS) >/dev/null 2>&1 || { $(call apt_install,$(TEST_PROGRAMS)); }

$(BIN)/pip:
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { $(call apt_install,python3-venv); }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	mkdir -p .venv/src/voxscreen
	for package in $(PACKAGES); do ln -sfn ../../../$$package .venv/src/voxscreen/$$package; done
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,postgres,ray]'
	touch $@
