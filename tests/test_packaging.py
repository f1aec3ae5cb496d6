import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_oldest_versions_that_are_tested_are_the_lower_bounds():
    bounds = dict(re.findall(r"(?m)^ +(\w+)>=([\d.]+)", (ROOT / "setup.cfg").read_text()))
    pinned = dict(re.findall(r"(?m)^(\w+)==(.+)", (ROOT / "constraints-oldest.txt").read_text()))
    both = bounds.keys() & pinned.keys()
    assert both >= {"transformers", "datasets"} and all(bounds[name] == pinned[name] for name in both)


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    for package in ("graphbert", "tlnn", "datasets_scripts"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True)
    (wheel,) = (tmp_path / "dist").iterdir()
    assert expected - set(zipfile.ZipFile(wheel).namelist()) == set()
