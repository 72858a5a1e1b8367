"""Runs each test once for each chosen kernel, and gathers the figures that tests record."""

import json
import random
from collections.abc import Callable
from functools import cache

import pytest
from _pytest.terminal import TerminalReporter
from harness import BUILD, Kernel, kernel_names

FIGURES = pytest.StashKey[dict[str, dict[str, dict[str, object]]]]()  # by topic, kernel and name
open_kernel = cache(Kernel)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--kernel", action="append", choices=kernel_names(), help="default: all")
    parser.addoption("--seed", default="1", help="for the random samples")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[FIGURES] = {}


def pytest_report_header(config: pytest.Config) -> str:
    return f"seed: {config.option.seed}"


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "kernel" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("kernels")
        names = metafunc.config.option.kernel or kernel_names()
        metafunc.parametrize("kernel", [name for name in names if not only or name in only.args],
                             indirect=True, scope="module")


@pytest.fixture(scope="module")
def kernel(request: pytest.FixtureRequest) -> Kernel:
    """Has module scope, so that a file's tests can share one boot through a fixture of theirs."""
    return open_kernel(request.param)


@pytest.fixture(scope="session")
def seed(request: pytest.FixtureRequest) -> str:
    return str(request.config.option.seed)


@pytest.fixture
def rng(request: pytest.FixtureRequest, seed: str) -> random.Random:
    """Gives a test the same sample whichever other tests run."""
    return random.Random(f"{seed} {request.node.name}")


@pytest.fixture
def figure(request: pytest.FixtureRequest, kernel: Kernel) -> Callable[[str, object], None]:
    """figure(NAME, VALUE) records a measurement of this kernel."""
    topic = request.path.stem.removeprefix("test_")
    return request.config.stash[FIGURES].setdefault(topic, {}).setdefault(kernel.name, {}).__setitem__


def pytest_terminal_summary(terminalreporter: TerminalReporter, config: pytest.Config) -> None:
    for topic, kernels in config.stash[FIGURES].items():
        path = BUILD / "figures" / f"{topic}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        earlier = json.loads(path.read_text()) if path.exists() else {}
        terminalreporter.section(f"figures: {path}")
        for name, figures in kernels.items():
            earlier.setdefault(name, {}).update(figures)
            for label, value in figures.items():
                terminalreporter.line(f"{name:12} {label}: {value}")
        path.write_text(json.dumps(earlier, indent=1) + "\n")
