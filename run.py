"""Set up a virtual environment beside this file, then run a task in it. Needs only Python 3.11+.

python3 run.py sample            find the objects in a sample image
python3 run.py test [ARGS]       run the tests
python3 run.py lint              ruff, mypy and the import rules
python3 run.py benchmark DATA    measure foveal beside SAHI and supervision
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def call(*command: str | Path) -> None:
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def environment(name: str, extras: str, *then: list[str]) -> Path:
    """The folder of programs of an environment that holds foveal with these extras."""
    folder = ROOT / name
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    stamp, wanted = folder / f"installed-{extras}", (ROOT / "pyproject.toml").read_bytes()
    if not (stamp.exists() and stamp.read_bytes() == wanted):
        print(f"Installing foveal[{extras}] into {name} ...", file=sys.stderr)
        if not programs.exists():
            venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        for arguments in (["--editable", f".[{extras}]"], *then):
            call(programs / "python", "-m", "pip", "install", "--quiet", *arguments)
        stamp.write_bytes(wanted)
    return programs


def sample(*arguments: str) -> None:
    programs = environment(".venv", "sample")
    call(programs / "python", "examples/sample.py", "sample/wall.jpg")
    classes = ["--classes", "person,cat,cup"]
    call(programs / "foveal", "explore", "sample/wall.jpg", *classes, *arguments)


def test(*arguments: str) -> None:
    # The tests have a process on each core, so the libraries' own threads would only spin.
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    parallel = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]
    call(environment(".venv", "test") / "python", "-m", "pytest", *parallel, *arguments)


def lint() -> None:
    programs = environment(".venv", "lint")
    call(programs / "ruff", "check")
    call(programs / "ruff", "format", "--check")
    call(programs / "mypy")
    call(programs / "lint-imports")


def benchmark(data: str, *arguments: str) -> None:
    # The peers bring an OpenCV that needs a display's libraries; put ours back over it.
    headless = ["--force-reinstall", "--no-deps", "opencv-python-headless"]
    programs = environment(".venv-peers", "evaluate,peers", headless)
    tiling = ["-m", "benchmarks", "zoom", "tiling"]
    call(programs / "python", *tiling, Path(data).resolve(), *arguments)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("foveal needs Python 3.11 or later.")
    tasks = {task.__name__: task for task in (sample, test, lint, benchmark)}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks or sys.argv[1:] == ["benchmark"]:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
