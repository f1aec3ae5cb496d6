"""Sets up a virtual environment and runs a task in it, on Linux, macOS or Windows. It needs only Python."""

import argparse
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / os.environ.get("GRAPHBERT_VENV", ".venv")
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST = ROOT / "build" / "oldest"


def run(module: str, *arguments: object, **variables: str) -> None:
    command = [str(PYTHON), "-m", module, *map(str, arguments)]
    if status := subprocess.run(command, cwd=ROOT, env=os.environ | variables).returncode:
        sys.exit(status)


def is_stale(stamp: Path, *sources: str) -> bool:
    return not stamp.exists() or any((ROOT / name).stat().st_mtime > stamp.stat().st_mtime for name in sources)


def install(dev: bool = True) -> None:
    """install the package with all that the tests need"""
    stamp = VENV / (".dev" if dev else ".base")
    if is_stale(stamp, "setup.cfg", "constraints.txt"):
        print(f"Installing into {VENV}. The first time takes a few minutes.", file=sys.stderr)
        if not PYTHON.exists():
            venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        run("pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", ".[dev]" if dev else ".")
        stamp.touch()


def demo(*arguments: str) -> None:
    """install the package, and take a tour of it"""
    install(dev=False)
    run("graphbert", "demo", *arguments)


def lint() -> None:
    """ruff and mypy"""
    install()
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    run("mypy")


def docs() -> None:
    """build the manual into build/manual"""
    install()
    run("mkdocs", "build", "--strict", "--quiet")


def test(*arguments: str) -> None:
    """lint, docs, and then pytest with any further arguments"""
    lint()
    docs()
    run("pytest", *arguments)


def test_oldest(*arguments: str) -> None:
    """pytest on the oldest supported transformers and datasets"""
    install()
    if is_stale(stamp := OLDEST / ".installed", "constraints-oldest.txt"):
        shutil.rmtree(OLDEST, ignore_errors=True)
        run("pip", "install", "--quiet", "--no-deps", "--target", OLDEST, "--requirement", "constraints-oldest.txt")
        stamp.touch()
    # Plugins are off, since a newer library's plugin is missing from the older one.
    run("pytest", *arguments, PYTHONPATH=str(OLDEST), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


if __name__ == "__main__":
    tasks = {task.__name__.replace("_", "-"): task for task in (demo, test, lint, docs, test_oldest, install)}
    parser = argparse.ArgumentParser(description=__doc__)
    summaries = "; ".join(f"{name}: {task.__doc__}" for name, task in tasks.items())
    parser.add_argument("task", choices=tasks, help=summaries)
    name = parser.parse_args(sys.argv[1:2]).task
    tasks[name](*sys.argv[2:])
