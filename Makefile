PYTHON ?= python3

.PHONY: demo test lint benchmark

demo: .venv/.base
	.venv/bin/cabwatch demo

test: .venv/.full
	.venv/bin/pytest

lint: .venv/.full
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

benchmark: .venv/.full
	.venv/bin/python -m benchmarks

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv/.full: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable '.[dev,mqtt,ray,train]'
	touch $@ .venv/.base
