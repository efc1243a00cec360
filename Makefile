# For a machine without ROS. With ROS, use colcon: see docs/robot.md.
PYTHON ?= python3
VENV ?= .venv
PINS ?= requirements/$(shell $(PYTHON) -c 'import sys; print("jazzy" if sys.version_info < (3, 11) else "kilted")').txt

# Keep a sourced ROS out of the virtual environment, and DDS on this computer.
unexport PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH RMW_IMPLEMENTATION
export ROS_AUTOMATIC_DISCOVERY_RANGE = LOCALHOST

.PHONY: demo test scorecard soak lint bench bench-all $(VENV)

demo: $(VENV)
	$(VENV)/bin/torques demo --html demo.html

test: $(VENV)
	$(VENV)/bin/python -m pytest --numprocesses 2 --dist loadfile $(TESTS)

# Every figure of the learner beside its target. For example: make scorecard CASES="ur10 --seeds 3"
scorecard: $(VENV)
	$(VENV)/bin/python -m benchmarks.scorecard $(CASES)

# Takes up to half an hour.
soak: $(VENV)
	$(VENV)/bin/python -m pytest --numprocesses 2 -m soak
	$(VENV)/bin/python -m benchmarks.endurance

lint: $(VENV)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

bench: $(VENV)
	$(VENV)/bin/python -m benchmarks.step
	$(VENV)/bin/python -m benchmarks.release
	$(VENV)/bin/python -m benchmarks.node

# Takes up to half an hour, and needs RECORDINGS.
bench-all: bench
	for name in sudden_change accuracy contact physical tracking teach tools annotate; do \
		$(VENV)/bin/python -m benchmarks.$$name || exit; done

# Compiles each module with a .pxd beside it that has changed. Every target above does this first.
$(VENV): $(VENV)/installed
	$(VENV)/bin/python setup.py --quiet build_ext --inplace

$(VENV)/installed: setup.py $(PINS)
	$(PYTHON) -m venv $(VENV)
	@echo "Installing the pinned packages into $(VENV); this takes a few minutes, once."
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-deps --requirement $(PINS)
	DENSE_ARMOR_UNCOMPILED=1 $(VENV)/bin/pip install --quiet --disable-pip-version-check --no-deps \
		--no-build-isolation --editable .
	touch $@
