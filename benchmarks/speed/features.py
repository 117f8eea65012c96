"""The time and peak memory of every feature, through each interface, beside its floor.

A row's floor is the time inside the detector, plus OpenCV's to decode the input, plus a plain copy
of what it must read besides. A command's also has the start of Python with NumPy. Commands run in
a new process each; Python calls follow one call on the small input.
"""

import argparse
import contextlib
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import foveal
from benchmarks.speed.feature_cases import FITTED, SIZES, Case, cases, source_of
from foveal.evaluation.tables import table

YOLO = "detectors/yolov8n_int8_640.onnx"


def timed(function, *arguments, **options) -> tuple[float, object]:
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


def in_a_process(args: argparse.Namespace, name: str, task: str) -> tuple[float, list]:
    """A process starts with its parent's peak memory, so the parent does no work itself."""
    command = [sys.executable, "-m", "benchmarks", "speed", "features", args.data]
    command += [f"--work={args.work}", f"--task={task}", f"--scheduler={args.scheduler}"]
    seconds, done = timed(subprocess.run, [*command, "--only", name], capture_output=True)
    if done.returncode:
        sys.exit(f"{name}, {task}: {done.stderr.decode()}")
    return seconds, json.loads(done.stdout.splitlines()[-1])


def decoding(source: object) -> float:
    import cv2

    if not isinstance(source, Path):
        return 0.0
    folder = source.parent if source.suffix == ".yaml" else source
    files = [p for p in folder.rglob("*") if p.suffix in (".jpg", ".png", ".pgm")] or [source]
    return min(sum(timed(cv2.imread, file)[0] for file in files) for _ in range(2))


def copying(count: int) -> float:
    block, spare = memoryview(os.urandom(2**20)), memoryview(bytearray(2**20))
    return min(timed(spare.__setitem__, slice(None), block)[0] for _ in range(9)) * count / 2**20


def watch_detectors() -> list[float]:
    """A list that gets the seconds of each call of a network."""
    from foveal.detectors import runtime

    calls = []

    def watched(opener):
        def open_watched(*arguments):
            session = opener(*arguments)

            def run(inputs):
                seconds, outputs = timed(session, inputs)
                calls.append(seconds)
                return outputs

            return run

        return open_watched

    runtime._onnxruntime, runtime._openvino = map(
        watched, (runtime._onnxruntime, runtime._openvino)
    )
    return calls


def work(args: argparse.Namespace, case: Case) -> list:
    """One process's task: "decode", "python", or a size for the command."""
    geo = "geojson" in case.options.values()
    sources = [source_of(case.input, size, args.data, args.work, geo) for size in SIZES]
    if args.task == "decode":
        if "calibration" in case.options and not (args.work / FITTED).exists():
            options = {"detector": args.data / YOLO, "retina": "laplacian", "images": 50}
            foveal.calibrate(args.data / "coco/fit", **options).save(args.work / FITTED)
        return list(map(decoding, sources))
    options, calls, rows = case.options, [], []
    if case.detects:
        options = {"detector": args.data / YOLO} | options
        calls = watch_detectors()
    for source in sources[:1] + sources if args.task == "python" else [sources[int(args.task)]]:
        calls.clear()
        with tempfile.TemporaryDirectory() as out:
            os.environ["FOVEAL_CACHE"] = out  # or `reproduce thesis` would ask no detector
            if args.task == "python":
                seconds, result = timed(case.call, source, Path(out), **options)
                copied = copying(case.copied(result))
            else:
                seconds, copied = run_command(case.words(source, Path(out), options)), 0
        processes = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
        peak = max(resource.getrusage(who).ru_maxrss for who in processes) / 1e3
        rows.append([seconds, sum(calls), copied, peak])
    return rows[-3:]


def run_command(words: list[str]) -> None:
    from foveal.cli import main

    sys.argv[1:] = words
    with contextlib.redirect_stdout(sys.stderr):
        try:
            main()
        except SystemExit as ending:
            if ending.code:
                raise


def measure(args: argparse.Namespace, name: str, case: Case, start: float) -> list[list[str]]:
    def cell(seconds: float, floor: float, peak: float) -> str:
        ratio = seconds / floor
        return f"{seconds:.{2 + (seconds < 0.1)}f} s, {ratio:.{int(ratio < 10)}f}×, {peak:.0f} MB"

    def seconds_of(name: str, task: str) -> list:
        return in_a_process(args, name, task)[1]

    decode, watched = seconds_of(name, "decode"), seconds_of(case.like or name, "python")
    python = seconds_of(name, "python") if case.like and case.call else watched
    cells = {"Python": [], "command": []}
    for size, (_, detecting, copied, _) in enumerate(watched):
        if case.call:
            seconds, _, _, peak = python[size]
            cells["Python"].append(cell(seconds, decode[size] + detecting + copied, peak))
        if case.command:
            seconds, ((_, inside, _, peak),) = in_a_process(args, name, str(size))
            floor = start + decode[size] + (detecting if case.like else inside) + copied
            cells["command"].append(cell(seconds, floor, peak))
    return [[name, interface, *row] for interface, row in cells.items() if row]


@contextlib.contextmanager
def cluster() -> Iterator[str]:
    """The address of a Dask scheduler with two workers, on this machine."""
    script = """import distributed, sys
place = {"host": "127.0.0.1", "dashboard_address": None}
with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **place) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        yield process.stdout.readline().strip()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="holds coco/, detectors/ and maps/")
    parser.add_argument("--work", type=Path, default=Path("build/features"), help="for the inputs")
    parser.add_argument("--only", nargs="+", choices=cases(), default=list(cases()), metavar="NAME")
    parser.add_argument("--task", help=argparse.SUPPRESS)
    parser.add_argument("--scheduler", default="", help=argparse.SUPPRESS)


def main(args: argparse.Namespace) -> None:
    if args.task:
        print(json.dumps(work(args, cases(args.work, args.scheduler)[args.only[0]])))
        return
    args.work.mkdir(parents=True, exist_ok=True)
    start = min(timed(subprocess.run, [sys.executable, "-c", "import numpy"])[0] for _ in range(5))
    print("Seconds, their ratio to the floor, and peak memory.\n")
    print(table(["Feature", "Interface", *map(str.title, SIZES)], []))
    for name in args.only:
        case = cases()[name]
        with cluster() if "scheduler" in case.options else contextlib.nullcontext("") as address:
            args.scheduler = address
            for row in measure(args, name, case, start):
                print(f"| {' | '.join(row)} |", flush=True)
