"""Imports run one way. They are read from the source, so those in functions and under TYPE_CHECKING count too."""

import ast
import os
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

from tests import tiny

ROOT = Path(__file__).parents[1]
PACKAGES = ("datasets_scripts", "tlnn", "graphbert")
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}


def imports(module, source=None):
    """The modules that it names."""
    folder, found = FILES[module].relative_to(ROOT).parts, set()
    for node in ast.walk(ast.parse(source or FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = ".".join(filter(None, [*folder[: -node.level], node.module]))
            found |= {name if (name := f"{base}.{alias.name}") in FILES else base for alias in node.names}
    return found


def within(module, packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def in_order(graph):
    """Raises a CycleError that lists the cycle."""
    return list(TopologicalSorter({module: targets & FILES.keys() for module, targets in graph.items()}).static_order())


@pytest.mark.parametrize(
    ("package", "allowed"),
    [
        ("datasets_scripts", []),
        ("tlnn", ["graphbert.core"]),
        ("graphbert.core", ["datasets_scripts"]),
    ],
)
def test_a_lower_package_imports_only_what_it_may(package, allowed):
    targets = {target for module in FILES if within(module, [package]) for target in imports(module)}
    ours = {target for target in targets if within(target, [*PACKAGES, "tests", "benchmarks", "examples"])}
    assert ours and not {target for target in ours if not within(target, [package, *allowed])}


def test_only_the_command_imports_the_command():
    outside = [module for module in FILES if not within(module, ["graphbert.cli", "graphbert.__main__"])]
    assert not [module for module in outside if any(within(target, ["graphbert.cli"]) for target in imports(module))]


def test_no_modules_import_each_other():
    graph = {module: imports(module) for module in FILES}
    assert len(in_order(graph)) == len(FILES)
    for hidden in ("if TYPE_CHECKING:", "def later():"):
        cycle = imports("graphbert.graph.storage", f"{hidden}\n    from .event_graph import EventGraph")
        with pytest.raises(CycleError):
            in_order(graph | {"graphbert.graph.storage": cycle})


def run_python(*arguments, cwd=None):
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=os.environ | {"PYTHONPATH": path}, capture_output=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stderr.decode()


def test_a_command_without_a_model_imports_no_torch(write_jsonl, tmp_path):
    write_jsonl(tiny.script_chains(), "chains.jsonl")
    for command in [
        "--help",
        "convert chains.jsonl --output copy.jsonl",
        "questions chains.jsonl --output questions.jsonl",
        "graph chains.jsonl --output graph",
        "query graph order_subj",
        "export graph --output tables",
        "explore graph --output graph.html",
    ]:
        log = run_python("-X", "importtime", "-m", "graphbert", *command.split(), cwd=tmp_path)
        imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
        assert "graphbert.cli" in imported and not imported & {"torch", "transformers", "numba"}, command


@pytest.mark.parametrize("package", ["graphbert", "tlnn"])
def test_importing_either_package_registers_everything_and_spares_the_collector(package):
    checks = "[AutoConfig.for_model(name) for name in ('sgnn', 'tlnn', 'event-tensor')]"
    tasks = "[pipelines.check_task(task) for task in ('next-event', 'event-detection', 'event-embedding')]"
    kept = "assert gc.isenabled() and not gc.get_freeze_count()"
    run_python("-c", f"import gc, {package}; from transformers import AutoConfig, pipelines; {checks}; {tasks}; {kept}")
