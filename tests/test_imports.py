"""Imports run one way. They are read from the source, so those inside functions count too."""

import ast
import gc
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from tlnn.startup import collector_paused

ROOT = Path(__file__).parents[1]
PACKAGES = ("datasets_scripts", "tlnn", "graphbert")
# The parts of graphbert, lowest first. Each may import those on earlier lines only.
LAYERS = [
    "adapters graph processes sample",
    "display models",
    "metrics pipelines starter training_questions",
    "event_search tasks",
    "extraction schemas",
    "recipes __init__",
    "cli",
    "__main__",
]
LEVELS = {part: level for level, layer in enumerate(LAYERS) for part in layer.split()}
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


def part_of(module):
    return [*module.split("."), "__init__"][1]


def test_relative_imports_and_those_in_functions_are_seen():
    assert {"graphbert.processes", "graphbert.recipes.fitting", "transformers"} <= imports("graphbert.cli.train")


@pytest.mark.parametrize(
    ("package", "barred"),
    [
        ("datasets_scripts", {"graphbert", "tlnn", "torch", "transformers", "accelerate"}),
        ("tlnn", {"graphbert", "datasets_scripts"}),
        ("graphbert", set()),
    ],
)
def test_a_package_imports_nothing_above_it(package, barred):
    barred |= {"tests", "benchmarks", "examples"}
    assert not [(module, target) for module, target in edges(package) if target.split(".")[0] in barred]


def test_graphberts_parts_import_only_lower_layers():
    assert {part_of(module) for module in FILES if module.startswith("graphbert")} == LEVELS.keys()
    own = [(module, target) for module, target in edges("graphbert") if target.startswith("graphbert")]
    crossing = [(module, target) for module, target in own if part_of(module) != part_of(target)]
    assert not [(module, target) for module, target in crossing if LEVELS[part_of(target)] >= LEVELS[part_of(module)]]


def test_no_modules_import_each_other():
    graph = {module: imports(module, with_annotations=False) & FILES.keys() for module in FILES}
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
