PYTHON ?= python3
PORT ?= 9443
METRICS_PORT ?= 8080
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: bytecode run test lint cluster generate bench soak image-test

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# As `pip install` does. Under PYTHONDONTWRITEBYTECODE, each process that a test or a benchmark starts would compile anew.
bytecode: $(INSTALLED)
	$(BIN)/python -m compileall -q webhook

run: $(INSTALLED)
	@echo "In another terminal:"
	@echo "  curl --cacert certs/ca.crt https://localhost:$(PORT)/mutate -d @examples/reviews/topic.json"
	$(BIN)/gatehouse serve --facts examples/cluster --port $(PORT) --metrics-addr 127.0.0.1:$(METRICS_PORT) \
		--log-format console --zap-time-encoding rfc3339

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint bytecode
	$(BIN)/python -m tools.binaries
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

cluster: $(INSTALLED)
	$(BIN)/python -m tools.cluster

generate: $(INSTALLED)
	$(BIN)/python -m tools.generate

bench: bytecode
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	@missed=0; for name in admission creates floods tenants sync offline since audit; do \
		$(BIN)/python -m benchmarks.$$name || missed=1; \
	done; exit $$missed

soak: bytecode
	$(BIN)/python -m benchmarks.soak

image-test:
	tools/image-test.sh
