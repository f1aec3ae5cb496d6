import shutil

import pytest

from tests.contract.families import FAMILIES, write_inputs


@pytest.fixture(params=FAMILIES)
def name(request):
    """Each family's in turn, unless the test is parametrized with its own choice of names."""
    return request.param


@pytest.fixture
def family(name):
    return FAMILIES[name]


@pytest.fixture(scope="session")
def inputs_folder(tmp_path_factory):
    return write_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """For each family, a checkpoint that no test may change, and the outputs of the model before it was saved."""
    folder, found = tmp_path_factory.mktemp("saved"), {}
    for name, family in FAMILIES.items():
        pipe = family.pipeline()
        pipe.save_pretrained(folder / name)
        found[name] = folder / name, family.outputs(pipe)
    return found


@pytest.fixture
def checkpoint(saved, name, tmp_path):
    return shutil.copytree(saved[name][0], tmp_path / "checkpoint")


@pytest.fixture
def expected(saved, name):
    return saved[name][1]
