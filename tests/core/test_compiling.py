import runpy
from pathlib import Path

import numba
import pytest

from graphbert.core.compiling import compiler

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("writable", [True, False])
def test_a_kernel_runs_with_or_without_a_folder_for_its_cache(tmp_path, monkeypatch, writable):
    (tmp_path / "kernels.py").write_text("def double(x):\n    return 2 * x\n")
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    if not writable:  # Files stand where the folders would go, since root can write in spite of any mode.
        for name in "__pycache__", "home":
            (tmp_path / name).touch()
        for variable in "HOME", "XDG_CACHE_HOME":
            monkeypatch.setenv(variable, str(tmp_path / "home"))
    assert compiler()(runpy.run_path(str(tmp_path / "kernels.py"), run_name="tests")["double"])(4) == 8
    assert bool(list(tmp_path.rglob("*.nbc"))) == writable


def test_nothing_else_asks_numba_for_a_cache():
    sources = [path for package in ("graphbert", "tlnn") for path in (ROOT / package).rglob("*.py")]
    assert [path.name for path in sources if "jit(cache=" in path.read_text(encoding="utf-8")] == ["compiling.py"]
