"""Imports run one way. They are read from the source, so those inside functions count too."""

import ast
import gc
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from graphbert.core.speedups import collector_paused

ROOT = Path(__file__).parents[1]
PACKAGES = ("datasets_scripts", "tlnn", "graphbert")
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}


def imports(module, with_annotations=True):
    """The modules that it names. Without annotations, leave out those under `if TYPE_CHECKING`, which never run."""
    folder = FILES[module].relative_to(ROOT).parts
    nodes, found = [ast.parse(FILES[module].read_text(encoding="utf-8"))], set()
    for node in nodes:
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = ".".join(filter(None, [*folder[: -node.level], node.module]))
            found |= {name if (name := f"{base}.{alias.name}") in FILES else base for alias in node.names}
        elif with_annotations or not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            nodes += ast.iter_child_nodes(node)
    return found


def edges(package):
    return [(module, target) for module in FILES if module.split(".")[0] == package for target in imports(module)]


def test_relative_imports_and_those_in_functions_are_seen():
    assert {"graphbert.core.processes", "graphbert.training.fitting", "transformers"} <= imports("graphbert.cli.train")


@pytest.mark.parametrize(
    ("package", "barred"),
    [
        ("datasets_scripts", {"graphbert", "tlnn", "torch", "transformers", "accelerate"}),
        ("tlnn", {"datasets_scripts"}),
        ("graphbert", set()),
    ],
)
def test_a_package_imports_nothing_above_it(package, barred):
    barred |= {"tests", "benchmarks", "examples"}
    assert not [(module, target) for module, target in edges(package) if target.split(".")[0] in barred]


def test_no_modules_import_each_other():
    graph = {module: imports(module, with_annotations=False) & FILES.keys() for module in FILES}
    graph["graphbert.graph.matching"].discard("graphbert.extraction")  # which loads pipelines for its `triggers`
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)  # A CycleError lists the cycle.


@pytest.mark.parametrize("enabled", [True, False])
def test_importing_leaves_the_garbage_collector_as_it_was(enabled):
    (gc.enable if enabled else gc.disable)()
    frozen = gc.get_freeze_count()
    try:
        with pytest.raises(ImportError), collector_paused():
            assert not gc.isenabled()
            raise ImportError
        assert (gc.isenabled(), bool(gc.get_freeze_count())) == (enabled, bool(frozen))
    finally:
        gc.enable()
