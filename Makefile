PYTHON ?= python3
UV := .venv/bin/uv
SAM := AWS_DEFAULT_REGION=us-east-1 AWS_ACCESS_KEY_ID=none AWS_SECRET_ACCESS_KEY=none AWS_EC2_METADATA_DISABLED=true .venv-sam/bin/sam
PINNED := --quiet --constraints constraints.txt

.PHONY: demo test model test-chain test-browser test-mcp test-stack test-wheel test-kills test-api simulate simulate-bugs lint bench generate weights pin

demo: .venv/.local
	.venv/bin/errandry demo

# Where Hugging Face is out of reach, the tests that need the embedding model are skipped, and say so.
test: .venv/.dev .venv-ministack/.installed
	-$(MAKE) --silent model
	.venv/bin/pytest --numprocesses auto --quiet

model: .venv/.local
	.venv/bin/python -m errandry_core.adapters.minilm_files

# Reorgs, dropped transactions and a lagging node, which need a real one. Installing it needs npm.
test-chain: .venv/.dev .venv-ministack/.installed .anvil/.installed
	.venv/bin/pytest --numprocesses auto --quiet -m anvil

# The pages in a real browser. It needs Chromium on PATH, and npm to install axe.
test-browser: .venv/.dev .axe/.installed
	.venv/bin/pytest --numprocesses auto --quiet -m browser

# The MCP conformance suite and the Inspector. They need Node 24: without it on PATH, micromamba fetches it.
test-mcp: .venv/.dev .mcp-checks/.installed
	.venv/bin/pytest --numprocesses auto --quiet -m conformance

# The template, checked and built, then run on an emulator that enforces IAM. The build needs Python 3.13: without it on
# PATH, micromamba fetches it. Lambda's layers are for arm64, so they are built again for this machine.
test-stack: export PATH := $(CURDIR)/.python3.13/bin:$(CURDIR)/.venv/bin:$(PATH)
test-stack: export SAM_CLI_TELEMETRY := 0
test-stack: .venv/.dev .venv-ministack/.installed .anvil/.installed .venv-sam/.installed .venv-checkov/.installed
	python3.13 -V || micromamba create --quiet --yes --prefix "$(CURDIR)/.python3.13" --channel conda-forge python=3.13
	.venv-checkov/bin/checkov
	$(SAM) validate --lint
	$(SAM) build >/dev/null
	rm -rf .aws-sam/this-machine
	for layer in $$(cd .aws-sam/build && ls -d *Layer); do \
		$(MAKE) --silent --file infra/Makefile build-$$layer MACHINE=$$(uname -m) ARTIFACTS_DIR=.aws-sam/this-machine/$$layer || exit 1; \
	done
	.venv/bin/pytest --quiet -m stack

# Schemathesis, on every operation of the OpenAPI document. FUZZ_EXAMPLES and FUZZ_SEED make it go further.
test-api: .venv/.dev
	.venv/bin/pytest --numprocesses auto --quiet tests/fuzzing

# `make test` does two rounds.
test-kills: .venv/.dev
	KILL_ROUNDS=50 .venv/bin/pytest --quiet --capture=no tests/runtime/test_durability.py

# The built wheel, in an environment of its own and away from the checkout.
test-wheel: $(UV)
	$(UV) build --quiet --wheel --clear --out-dir dist
	$(UV) venv --quiet --clear --python .venv/bin/python .venv-wheel
	$(UV) pip install $(PINNED) --python .venv-wheel dist/*.whl
	cd / && "$(CURDIR)/.venv-wheel/bin/python" "$(CURDIR)/tests/support/base_install.py"
	$(UV) pip install $(PINNED) --python .venv-wheel "$$(ls dist/*.whl)[local]"
	cd / && "$(CURDIR)/.venv-wheel/bin/errandry" demo

simulate: .venv/.dev
	.venv/bin/python -m simulation $(ARGS)

simulate-bugs: .venv/.dev
	.venv/bin/python -m simulation.bugs $(ARGS)

lint: .venv/.dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-logo
	.venv/bin/cfn-lint template.yaml

bench: .venv/.dev .venv-ministack/.installed .anvil/.installed
	.venv/bin/python -m benchmarks $(ARGS)

# The files that are made from the operations' declarations, screening's rules and the contracts.
generate: .venv/.dev
	.venv/bin/python -m infra.generate

# Screening's word weights, from the example postings.
weights: .venv/.dev
	.venv/bin/python infra/weigh_words.py

# New versions of every dependency, for all platforms.
pin: $(UV)
	$(UV) pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate \
		--extra local --group dev --output-file constraints.txt pyproject.toml

$(UV):
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Errandry needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check uv==0.14.0

.venv/.local: pyproject.toml constraints.txt | $(UV)
	$(UV) pip install $(PINNED) --python .venv --compile-bytecode --editable '.[local]'
	touch $@

.venv/.dev: .venv/.local
	$(UV) pip install $(PINNED) --python .venv --compile-bytecode --group dev
	touch $@

# The one AWS emulator whose DynamoDB is atomic under threads. It pins botocore, so it lives apart.
.venv-ministack/.installed: Makefile | $(UV)
	$(UV) venv --quiet --clear --python .venv/bin/python .venv-ministack
	$(UV) pip install --quiet --python .venv-ministack --compile-bytecode ministack==1.5.33 cryptography==51.0.1
	touch $@

.venv-sam/.installed: | $(UV)
	$(UV) venv --quiet --clear --python .venv/bin/python .venv-sam
	$(UV) pip install --quiet --python .venv-sam aws-sam-cli==1.170.0
	touch $@

.venv-checkov/.installed: | $(UV)
	$(UV) venv --quiet --clear --python .venv/bin/python .venv-checkov
	$(UV) pip install --quiet --python .venv-checkov checkov==3.4.20
	touch $@

.anvil/.installed:
	npm install --silent --ignore-scripts --no-package-lock --prefix .anvil @foundry-rs/anvil@1.7.1
	touch $@

.axe/.installed:
	npm install --silent --ignore-scripts --no-package-lock --prefix .axe axe-core@4.14.1
	touch $@

.mcp-checks/.installed:
	node -e 'process.exit(+(parseInt(process.versions.node) < 24))' || \
		micromamba create --quiet --yes --prefix "$(CURDIR)/.mcp-checks/node" --channel conda-forge nodejs=24
	PATH="$(CURDIR)/.mcp-checks/node/bin:$$PATH" npm install --silent --ignore-scripts --no-package-lock --prefix .mcp-checks \
		@modelcontextprotocol/conformance@0.2.0-alpha.12 @modelcontextprotocol/inspector@2.19.0
	touch $@
