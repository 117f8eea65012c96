"""Memory and time on a 40,000×30,000 image, the cost of fusing many boxes, and start-up.

python benchmarks/scale.py DATA [--work FOLDER] [--only gigapixel,fusing,startup]

The image is made of copies of a 4K photo. It takes 0.4 GB in the work folder, where it is kept.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import foveal

SIZE = (40_000, 30_000)
LOOKS = 100
DETECTOR = "detectors/yolov8n_int8_640.onnx"


def photo(data: Path) -> Path:
    return min((data / "scenes/drone4k/images").iterdir())


def make_image(data: Path, work: Path, kind: str) -> Path:
    """A tiled TIFF with a "pyramid", or a "plain" one in strips."""
    import pyvips

    path = work / f"{kind}.tif"
    if not path.exists():
        source = pyvips.Image.new_from_file(photo(data)).copy_memory()
        layout = {"tile": True, "pyramid": True, "tile_width": 256, "tile_height": 256}
        source.embed(0, 0, *SIZE, extend="mirror").tiffsave(
            work / "making.tif", compression="jpeg", Q=85, **layout if kind == "pyramid" else {}
        )
        (work / "making.tif").replace(path)
    return path


def measure_looks(image: str, detector: str) -> None:
    """Runs in a process of its own, so that the peak memory is this image's."""
    detect = foveal.load_detector(detector)
    detect(np.zeros((640, 640, 3), np.uint8))
    clock = [time.perf_counter()]
    result = foveal.explore(
        image, detector=detect, looks=LOOKS, on_look=lambda _: clock.append(time.perf_counter())
    )
    with tempfile.TemporaryDirectory() as out:
        result.save(out)
    figures = {
        "looks": result.detector_calls,
        "look": np.diff(clock)[1:].mean(),
        "first": clock[1] - clock[0],
        "peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6 * 1.024,
    }
    print(json.dumps(figures))


def gigapixel(data: Path, work: Path, kind: str = "pyramid") -> None:
    figures = []
    for image in (photo(data), make_image(data, work, kind)):
        script = "import scale, sys; scale.measure_looks(*sys.argv[1:])"
        command = [sys.executable, "-c", script, image, data / DETECTOR]
        figures.append(
            own := json.loads(subprocess.check_output(command, cwd=Path(__file__).parent))
        )
        print(
            f"{image.name}: first look after {own['first']:.2f} s, {own['looks'] - 1} more at "
            f"{own['look'] * 1e3:.1f} ms each, peak memory {own['peak']:.2f} GB"
        )
    print(f"A look at 1.2 gigapixels takes {figures[1]['look'] / figures[0]['look']:.2f}× as long")


def plain(data: Path, work: Path) -> None:
    gigapixel(data, work, "plain")


def fuse(count: int, spread: bool) -> float:
    """Seconds to fuse `count` boxes, each object seen by two looks. More boxes come from a
    larger scene if they are `spread`, and else from a denser one."""
    per_look = 100 if spread else count // 30
    across = count // per_look // 10
    explorer = foveal.Explorer((640 * across, 640 * 5))
    rng, told = np.random.default_rng(0), []
    for column, row in np.ndindex(across, 5):
        gaze = explorer.retina.gaze((640 * column, 640 * row, 640 * column + 640, 640 * row + 640))
        corners = 10 + 17 * np.transpose(np.divmod(rng.choice(36**2, per_look, False), 36))
        for _ in range(2):
            xyxy = np.hstack([corners, corners + 14]) + rng.normal(0, 0.3, (per_look, 4))
            told.append((gaze, foveal.Detections(xyxy, np.full((per_look, 1), 0.9), ["car"])))
    started = time.process_time()
    for gaze, detections in told:
        explorer.tell(gaze, detections)
    assert len(explorer.belief.objects()) == count // 2
    return time.process_time() - started


def fusing(_data: Path, _work: Path) -> None:
    for spread, scene in ((True, "a larger scene"), (False, "a denser scene")):
        few, many = (min(fuse(count, spread) for _ in range(3)) for count in (3_000, 30_000))
        print(
            f"Fusing in {scene}: {few:.3f} s for 3,000, {many:.3f} s for 30,000, {many / few:.1f}×"
        )


def startup(data: Path, _work: Path) -> None:
    """The whole command with one look and no picture, beside one call of the detector."""
    seconds = []
    for _ in range(4):
        with tempfile.TemporaryDirectory() as out:
            command = ["explore", photo(data), "--looks=1", "--format=json", f"--out={out}"]
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "foveal", *command], check=True, capture_output=True
            )
            seconds.append(time.perf_counter() - started)
    detect, view, calls = foveal.load_detector(), np.zeros((480, 853, 3), np.uint8), []
    for _ in range(4):
        started = time.perf_counter()
        detect(view)
        calls.append(time.perf_counter() - started)
    whole, call = min(seconds), min(calls)
    print(f"A command of one look: {whole:.2f} s, or {whole / call:.1f} DETR calls of {call:.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/scale"))
    parser.add_argument("--only", default="gigapixel,fusing,startup", help="or plain")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    parts = {part.__name__: part for part in (gigapixel, plain, fusing, startup)}
    for name in arguments.only.split(","):
        parts[name](arguments.data.resolve(), arguments.work.resolve())
