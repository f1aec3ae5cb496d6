import importlib
import inspect
import re
from pathlib import Path

import pytest

MODULES = re.findall(r"^::: (\S+)", (Path(__file__).parents[1] / "docs/api.md").read_text("utf-8"), re.MULTILINE)


def exported(module):
    own = [name for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
    values = (getattr(module, name) for name in getattr(module, "__all__", own) if not name.startswith("_"))
    return [value for value in values if inspect.isclass(value) or inspect.isroutine(value)]


def undocumented(value):
    """A class needs a docstring of its own. A method that overrides another may leave it to that one."""
    if not value.__doc__ or value.__doc__.startswith(f"{value.__name__}("):  # what a dataclass writes for itself
        yield value.__qualname__
    for name, member in vars(value).items() if inspect.isclass(value) else ():
        is_method = inspect.isroutine(member) or isinstance(member, property)
        overrides = any(hasattr(base, name) for base in value.__bases__)
        is_field = name in inspect.get_annotations(value)
        if is_method and not (name.startswith("_") or overrides or is_field or member.__doc__):
            yield f"{value.__qualname__}.{name}"


@pytest.mark.parametrize("name", MODULES)
def test_what_the_api_reference_lists_has_a_docstring(name):
    values = exported(importlib.import_module(name))
    assert values
    assert [missing for value in values for missing in undocumented(value)] == []
