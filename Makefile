PYTHON ?= python3

.PHONY: demo test wheel-check clean

demo: .venv/demo/ready
	.venv/demo/bin/facesieve demo

test: .venv/test/ready
	.venv/test/bin/ruff check .
	.venv/test/bin/ruff format --check .
	.venv/test/bin/mypy --strict src
	.venv/test/bin/lint-imports
	OPENBLAS_NUM_THREADS=1 .venv/test/bin/pytest -q -n 2 --dist loadfile

# Installs the built wheel away from the checkout, and runs what needs its packaged templates.
wheel-check:
	set -e; place=$$(mktemp -d); trap 'rm -rf "$$place"' EXIT; \
	$(PYTHON) -m venv "$$place/env"; \
	"$$place/env/bin/pip" wheel -q --no-deps -w "$$place" .; \
	cd "$$place"; \
	env/bin/pip install -q facesieve-*.whl; \
	test -f env/lib/python*/site-packages/facesieve/py.typed; \
	env/bin/facesieve demo; \
	env/bin/facesieve export facesieve-demo/orl.sieve --to c -o exported

.venv/test/ready: EXTRAS = [dev]
.venv/%/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -e ".$(EXTRAS)"
	touch $@

clean:
	rm -rf .venv facesieve-demo
