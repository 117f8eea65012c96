"""Every feature as a command and as a Python call, with inputs of three sizes."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

import foveal

SIZES = ("small", "usual", "large")
#: Each kind of input at each size. The last is about ten times the one before.
INPUTS = {
    "image": ((512, 384), (3200, 1800), (10120, 5690)),
    "panorama": ((1024, 512), (4096, 2048), (12960, 6480)),
    "folder": (1, 3, 30),
    "map": ("nav2_tb3_sandbox", "aws_small_house", "nav2_warehouse"),
    "count": (2, 5, 50),
    "scores": (1_000, 10_000, 100_000),
}
LOOKS = {"looks": 8}
# Listed here, since importing their tables would load Numba into every process that is measured.
MAP_POLICIES = (
    "tour",
    "info-per-travel",
    "max-ent",
    "max-var",
    "max-posterior",
    "nearest-unseen",
    "random-walk",
)
FLATLAND_POLICIES = (
    *MAP_POLICIES,
    "max-ent-lower",
    "max-ent-upper",
    "min-risk",
    "myopic",
    "rollout",
)
#: In the folder of inputs: YOLOv8n's calibration for the Laplacian retina.
FITTED = "yolo-laplacian.json"


@dataclass(frozen=True)
class Case:
    """
    Attributes:
        input: a key of `INPUTS`.
        command: the words before the input; None where there is no command.
        call: takes the input, a folder to write to, and the options; None where there is only
            a command.
        copied: from the call's result to the bytes that it must at least have read.
        like: the case whose floor it takes, if its own can't be watched.
    """

    input: str
    command: str | None
    call: Callable | None
    options: dict = field(default_factory=dict)
    detects: bool = True
    copied: Callable = lambda _: 0
    like: str | None = None

    def words(self, source: Path | int, out: Path, options: dict) -> list[str]:
        file = {"calibrate": "fit.json", "foveate": "seen.png"}.get(self.command, "")
        flags = (f"--{k}" if v is True else f"--{k}={v}" for k, v in options.items())
        written = [] if "json" in options else [f"--out={out / file}"]
        return [*self.command.split(), str(source), *written, *flags]


def explore(source, out, format="json", **options):
    foveal.explore(source, **options).save(out, format)


def own_loop(source, _out, detector, **options):
    from foveal.sources import open_scene

    scene, detect = open_scene(source), foveal.load_detector(detector)
    explorer = foveal.Explorer(scene.size, **options)
    while gaze := explorer.ask():
        explorer.tell(gaze, detect(scene.read(gaze.window, gaze.view_size)))


def explore_many(source, out, format, **options):
    foveal.explore_many(source, out, formats=format, **options)


def authority(source, out, detector, seconds, slews):
    from foveal.evaluation.authority import control_authority
    from foveal.labelled import read_labelled

    images = [(image.path, image.truth) for image in read_labelled(source).images]
    speeds = list(map(float, slews.split(",")))
    control_authority(images, detector, foveal.Camera(), seconds, speeds).plot(out / "plot.png")


def thesis(source, out, **options):
    from foveal.evaluation.thesis import reproduce

    reproduce(source, out, **options)


def table_one(worlds, _out, **_):
    from foveal.evaluation.flatland import PUBLISHED, compare

    return [run for world in range(worlds) for run in compare([*PUBLISHED], 0, world).values()]


def flatland(episodes, _out, json, policy="tour"):
    from foveal.search.flatland import Trial

    return [Trial(0, episode).run(policy).outcome for episode in range(episodes)]


def building(source, _out, json, policy="tour"):
    from foveal.search.building import Robot, Site, read_map, simulate

    site = Site(read_map(source), Robot())
    return site, simulate(site, 0, 0, policy=policy)


def on_scores(function: str, shape: tuple[int, ...] = (-1, 80)) -> Case:
    def call(scores, _out):
        getattr(foveal, function)(scores.reshape(shape))
        return scores.nbytes

    return Case("scores", None, call, detects=False, copied=int)


def flatland_bytes(outcomes) -> int:
    """A step reads each hypothesis's 30 pixels."""
    return sum(outcome.steps for outcome in outcomes) * 9000 * 30 * 4


def map_bytes(made) -> int:
    """A step reads the posterior."""
    site, run = made
    return run.outcome.steps * site.floor.open.size * 8


def search_cases() -> dict[str, Case]:
    found = {}
    for name in FLATLAND_POLICIES:
        options = {"json": True, "policy": name}
        found[f"search, {name}"] = Case(
            "count", "search --episodes", flatland, options, False, flatland_bytes
        )
    for name in MAP_POLICIES:
        options = {"json": True, "policy": name}
        found[f"search a map, {name}"] = Case(
            "map", "search --map", building, options, False, map_bytes
        )
    for name in ("search", "search a map"):
        found[f"{name}, with its files"] = replace(
            found[f"{name}, tour"], call=None, options={}, like=f"{name}, tour"
        )
    table = Case(
        "count",
        "reproduce flatland --worlds",
        table_one,
        {"table-only": True},
        False,
        flatland_bytes,
    )
    whole = replace(table, call=None, options={}, like="reproduce flatland, Table 1")
    return found | {whole.like: table, "reproduce flatland": whole}


def cases(work: Path = Path(), scheduler: str = "") -> dict[str, Case]:
    def explored(kind="image", **options):
        return Case(kind, "explore", explore, {"format": "json"} | options)

    def on_folder(function, **options):
        return Case(
            "folder", function, lambda s, _, **o: getattr(foveal, function)(s, **o), options
        )

    found = {"explore": explored(), "explore, 8 looks": explored(**LOOKS)}
    found["Explorer, ask and tell"] = Case("image", None, own_loop, LOOKS)
    retinas = "laplacian", "log-polar", "tessellated", "compact"
    found |= {f"retina {name}": explored(retina=name, **LOOKS) for name in retinas}
    found |= {f"policy {name}": explored(policy=name, **LOOKS) for name in ("random", "raster")}
    fitted = {"calibration": work / FITTED}
    for name in ("kl", "entropy", "two-peaks", "ucb", "pi", "ei"):
        found[f"policy {name}"] = explored(preset="thesis", policy=name, **fitted, **LOOKS)
    for name in ("modified-kaplan", "kaplan", "sum", "naive-bayes"):
        found[f"belief {name}"] = explored(
            retina="laplacian", belief=name, policy="random", **fitted, **LOOKS
        )
    for name in ("picture", "html", "animation", "coco,yolo,csv", "geojson"):
        found[f"format {name}"] = explored(format=name, **LOOKS)
    found["panorama"] = explored("panorama", panorama=True, looks=16)
    found["camera"] = explored("panorama", panorama=True, camera="ptz", looks=16)
    found["folder"] = Case("folder", "explore", explore_many, {"format": "picture,csv", "looks": 2})
    spread = {"2 workers": {"workers": 2}, "Dask": {"scheduler": scheduler}}
    for name, where in spread.items():
        options = found["folder"].options | where
        found[f"folder, {name}"] = replace(found["folder"], options=options, like="folder")
    found["calibrate"] = on_folder("calibrate", images=30)
    found["calibrate, laplacian"] = on_folder("calibrate", retina="laplacian")
    found["evaluate"] = on_folder("evaluate", looks=3)
    found["authority"] = Case("folder", "authority", authority, {"seconds": 1, "slews": "0,60"})
    found["reproduce thesis"] = Case("folder", "reproduce thesis", thesis, {"seeds": 1} | fitted)
    for name in retinas:
        found[f"foveate {name}"] = Case(
            "image", "foveate", lambda s, _, **o: foveal.foveate(s, **o), {"retina": name}, False
        )
    found["fuse, one place"] = on_scores("fuse")
    found["fuse, 10 looks at each place"] = on_scores("fuse", (10, -1, 80))
    found["fit_dirichlet"] = on_scores("fit_dirichlet")
    return found | search_cases()


def source_of(kind: str, size: str, data: Path, work: Path, geo: bool = False):
    """The input, which is made from the photos of `coco/test` if it isn't there yet."""
    spec = INPUTS[kind][SIZES.index(size)]
    if kind == "count":
        return spec
    if kind == "scores":
        return np.random.default_rng(0).dirichlet(np.ones(80), spec)
    if kind == "map":
        return min((data / "maps" / spec).glob("*.yaml"))
    path = work / f"{kind}-{size}{'' if kind == 'folder' else '.tif' if geo else '.jpg'}"
    if not path.exists():
        (_folder if kind == "folder" else _mosaic)(data / "coco/test", spec, path)
    return path


def _folder(coco: Path, count: int, path: Path) -> None:
    labels = json.loads((coco / "annotations.json").read_text())
    labels["images"] = labels["images"][:count]
    ids = {image["id"] for image in labels["images"]}
    labels["annotations"] = [label for label in labels["annotations"] if label["image_id"] in ids]
    (path / "images").mkdir(parents=True)
    for image in labels["images"]:
        shutil.copy(coco / "images" / image["file_name"], path / "images")
    (path / "annotations.json").write_text(json.dumps(labels))


def _mosaic(coco: Path, size: tuple[int, int], path: Path) -> None:
    from PIL import Image

    canvas, photos = Image.new("RGB", size, "dimgrey"), sorted((coco / "images").iterdir())
    for number, (row, column) in enumerate(np.ndindex(-(-size[1] // 480), -(-size[0] // 640))):
        if number % 3 == 0:
            canvas.paste(Image.open(photos[number // 3 % len(photos)]), (640 * column, 480 * row))
    if path.suffix == ".jpg":
        canvas.save(path, quality=92)
        return
    import rasterio

    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(0.1, 0, 5e5, 0, -0.1, 5e6)}
    layout = {"tiled": True, "compress": "deflate", "dtype": "uint8"}
    with rasterio.open(path, "w", "GTiff", *size, 3, **place, **layout) as file:
        file.write(np.asarray(canvas).transpose(2, 0, 1))
