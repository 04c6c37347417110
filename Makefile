PYTHON ?= python3
OLDEST_PYTHON ?= 3.11
JOBS ?= 2
PRODUCT_TESTS = tests/model tests/photos tests/product/test_annotate.py \
	tests/product/test_cli.py tests/product/test_failures.py tests/product/test_recognizer.py \
	tests/test_parallel.py
TEST_TOOLS = hypothesis openpyxl pandas pytest pytest-xdist rawpy
UV = UV_PYTHON_DOWNLOADS=never .venv/test/bin/uv
INSTALLED_PYTHONS = PATH="$$PATH:$$(printf '%s:' "$$(pyenv root 2>/dev/null)"/versions/3*/bin)" \
	$(UV) python list --only-installed
NEWEST_PYTHON ?= $(shell $(INSTALLED_PYTHONS) | awk '/^cpython/ {print $$2; exit}')

# $(1) names the environment, $(2) is its Python, and $(3) says which versions to pick.
define test-product
$(UV) venv -q --clear --python $(2) .venv/$(1)
$(UV) pip install -q --python .venv/$(1) --resolution $(3) -e .
$(UV) pip freeze -q --python .venv/$(1) --exclude-editable > .venv/$(1)/pins.txt
$(UV) pip install -q --python .venv/$(1) --constraints .venv/$(1)/pins.txt $(TEST_TOOLS)
OPENBLAS_NUM_THREADS=1 .venv/$(1)/bin/pytest -q -n $(JOBS) --dist loadfile $(PRODUCT_TESTS)
endef

.PHONY: demo test test-lowest test-newest wheel-check light-check clean

demo: .venv/demo/ready
	.venv/demo/bin/facesieve demo

test: .venv/test/ready
	.venv/test/bin/ruff check .
	.venv/test/bin/ruff format --check .
	.venv/test/bin/mypy --strict src
	.venv/test/bin/lint-imports
	OPENBLAS_NUM_THREADS=1 .venv/test/bin/pytest -q -n $(JOBS) --dist loadfile

# The product's tests, with each dependency at the lowest version that pyproject.toml allows.
test-lowest: .venv/test/ready
	$(call test-product,lowest,$(OLDEST_PYTHON),lowest-direct)

# The same on the newest Python that is installed, with the newest dependencies.
test-newest: .venv/test/ready
	$(call test-product,newest,$(NEWEST_PYTHON),highest)

# Installs the built wheel away from the checkout, and runs what needs its packaged templates.
wheel-check:
	set -e; place=$$(mktemp -d); trap 'rm -rf "$$place"' EXIT; \
	$(PYTHON) -m venv "$$place/env"; \
	"$$place/env/bin/pip" wheel -q --no-deps -w "$$place" .; \
	cd "$$place"; \
	env/bin/pip install -q facesieve-*.whl; \
	test -f env/lib/python*/site-packages/facesieve/py.typed; \
	test -f env/lib/python*/site-packages/facesieve/serve/static/index.html; \
	env/bin/facesieve demo; \
	env/bin/facesieve export facesieve-demo/orl.sieve --to c -o exported

# Makes the light install of docs/install.md, uses it, and prints its size.
light-check: .venv/test/ready
	$(PYTHON) -m venv --clear .venv/light
	. .venv/light/bin/activate; pip install -q --no-compile -r requirements-light.txt && pip install -q --no-deps .
	FACESIEVE_LIGHT=$(CURDIR)/.venv/light/bin/facesieve .venv/test/bin/pytest -q tests/test_light.py
	du -sm .venv/light

.venv/test/ready: EXTRAS = [dev]
.venv/%/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -e ".$(EXTRAS)"
	touch $@

clean:
	rm -rf .venv facesieve-demo
