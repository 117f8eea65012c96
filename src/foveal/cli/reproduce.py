"""`foveal reproduce`."""

from functools import partial
from pathlib import Path
from typing import Any

import click
from click import IntRange, option

from foveal.cli import options
from foveal.cli.console import say, track
from foveal.cli.options import PATH
from foveal.errors import UsageError

#: Where the reference data lies beside a checkout.
DATA = Path("../shared/data")
YOLO = DATA / "detectors" / "yolov8n_int8_640.onnx"


@click.group()
def reproduce() -> None:
    """Redraw a paper's tables and figures beside the published values."""


@reproduce.command()
@click.argument("folder", type=PATH, default=DATA / "coco/test")
@option(
    "--out", type=PATH, default="out/thesis", metavar="DIR", help="For the plots and the table."
)
@options.detector
@options.calibration
@option("--yolo", type=PATH, metavar="FILE", help=f"For Fig. 4.6; by default {YOLO}.")
@option(
    "--fit", type=PATH, metavar="DIR", help="Other photos to calibrate YOLO on; by default ../fit."
)
@option("--images", default=150, metavar="N", help="Use at most N photos.")
@option("--seeds", default=3, metavar="N", help="Runs to average over.")
@option(
    "--only",
    metavar="NAMES",
    help="Any of scores, fusion, normalisation, yolo, gaze, default, pixels and scene.",
)
def thesis(
    folder: Path, out: Path, yolo: Path | None, fit: Path | None, only: str | None, **settings: Any
) -> None:
    """Figures 4.1 to 4.8 of Simões (2021), each claim beside our figure, and its open questions.

    FOLDER holds labelled photos of COCO's classes; by default it is ../shared/data/coco/test.
    The first run makes about 9,000 detector calls. They are kept, and later runs take seconds.
    """
    from foveal.evaluation import thesis

    if not folder.exists():
        raise UsageError(f"No photos at {folder}. Name a folder of labelled ones, such as COCO's.")
    beside = folder.resolve().parent / "fit"
    report = thesis.reproduce(
        folder,
        out,
        yolo=yolo or (YOLO if YOLO.exists() and (fit or beside.exists()) else None),
        fit=fit or beside,
        only=only.split(",") if only else None,
        track=track,
        **settings,
    )
    print(report)
    say(f"Wrote the table and the plots to {out}")


@reproduce.command()
@option("--out", type=PATH, default="out", metavar="DIR", help="Where the figures go.")
@option(
    "--worlds",
    type=IntRange(2, 10**5),
    default=100,
    metavar="N",
    help="For Table 1; Figure 4 takes 2 N.",
)
@option("--seed", type=IntRange(0), default=0, metavar="N", help="Fixes the worlds.")
@option("--table-only", is_flag=True, help="Print the paper's six policies, and draw nothing.")
@option("--workers", type=IntRange(1, 256), metavar="N", help="Default: one for each core.")
def flatland(out: Path, worlds: int, seed: int, table_only: bool, workers: int | None) -> None:
    """Karasev, Chiuso and Soatto 2012: Table 1 and Figures 1 to 4."""
    from foveal.evaluation import flatland, plots
    from foveal.storage.files import replacing

    entries = list(flatland.PUBLISHED)
    if not table_only:
        from foveal.evaluation import flatland_figures as figures

        out.mkdir(parents=True, exist_ok=True)
        entries += [flatland.WALK, flatland.OURS]
    job = partial(flatland.compare, entries, seed)
    results = list(track(flatland.each(job, worlds, workers), "Table 1", worlds))
    tables = [f"Table 1: {worlds} worlds, ± one standard error\n\n{flatland.table(results)}\n"]
    print(tables[0], flush=True)
    if table_only:
        return

    count = len(flatland.CLUTTERS) * max(2 * worlds // 5, 2)
    jobs = flatland.each(partial(flatland.trade_off, seed), count, workers)
    trade_offs = list(track(jobs, "Figure 4", count))
    tables.append(f"Figure 4: {count} worlds\n\n{flatland.trade_off_table(trade_offs)}\n")
    print(tables[1])
    by_steps = sorted(range(worlds), key=lambda world: results[world][entries[0]].steps)
    plots.save(figures.value_of_measurement(seed), out / "flatland-figure-1.png")
    plots.save(figures.typical_run(seed, by_steps[worlds // 2]), out / "flatland-figure-2.png")
    plots.save(figures.search_statistics(results), out / "flatland-figure-3.png")
    plots.save(figures.control_authority(trade_offs), out / "flatland-figure-4.png")
    with replacing(out / "flatland-tables.md") as scratch:
        scratch.write_text("\n".join(tables), encoding="utf-8")
    say(f"Wrote flatland-tables.md and flatland-figure-1.png to -4.png in {out}")
