"""Many images: each result is written as it comes, and a second run goes on from there."""

import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from foveal import outputs
from foveal.api import OnLook, Pipeline
from foveal.batch import local
from foveal.batch.claims import claiming
from foveal.batch.inputs import Inputs
from foveal.batch.job import Job
from foveal.batch.job import Outcome as Outcome
from foveal.detectors import DetectorSpec
from foveal.errors import (
    InputError,
    UsageError,
    as_wrong_call,
    check_option,
    describe,
    known_options,
    whole_number,
)
from foveal.explorer import Explorer
from foveal.outputs import FORMATS, Collection, Subject, result_json, saving
from foveal.storage.digests import digest
from foveal.storage.files import remove_partial
from foveal.storage.receipts import Stamp

PathSpec = str | os.PathLike[str]


class Batch:
    """Checks the call and lists the images; `run` then does the work.

    Args:
        inputs: image files, and folders that are searched to any depth.
        out: each image's result goes to `out/<its path below the inputs' common folder>.json`.
        formats: the further files to write. The JSON result is always written.
        annotations: the COCO file whose ids the "coco" format takes; by default, one nearby.
        workers: the number of processes on this machine.
        scheduler: the address of a Dask scheduler, whose workers do the work instead.
        detector, options: as for `explore`.
    """

    @known_options(Pipeline, Explorer)
    def __init__(
        self,
        inputs: PathSpec | Iterable[PathSpec],
        out: PathSpec = "out",
        *,
        detector: DetectorSpec = "detr",
        formats: str | Iterable[str] = outputs.DEFAULT_FORMATS,
        annotations: PathSpec | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        **options: Any,
    ) -> None:
        check_option("out", out, isinstance(out, str | os.PathLike), "a folder's path")
        check_option("scheduler", scheduler, isinstance(scheduler, str | None), "an address")
        if workers is not None and scheduler is not None:
            raise UsageError("Give workers or a scheduler, not both.")
        if workers is not None:
            whole_number("workers", workers, 1)
        self.out, self._workers, self._scheduler = Path(out), workers or 1, scheduler
        self._formats = list(dict.fromkeys(["json", *outputs.parse_formats(formats)]))
        if annotations and "coco" not in self._formats:
            raise UsageError("The annotations give ids to the coco format, which isn't chosen.")
        with as_wrong_call():
            self._job = Job.of(detector, options, self.out, self._formats)
            given = (
                [inputs] if isinstance(inputs, str) or not isinstance(inputs, Iterable) else inputs
            )
            self._inputs = Inputs.gather(given, self.out)
            self._job = replace(self._job, indexed=not self._inputs.single)
            self._ids = None
            if "coco" in self._formats and self._inputs.items:
                from foveal.outputs.coco import CocoIds

                named = Path(annotations) if annotations else None
                self._ids = CocoIds.find(dict(self._inputs.items), self._inputs.root, named)
            _check_writable(self.out)
        self._stamps: dict[str, Stamp] = {}
        #: The files about all the images, once `run` has ended.
        self.tables: list[Path] = []

    def __len__(self) -> int:
        """The number of images."""
        return len(self._inputs.items)

    def run(self, on_look: OnLook | None = None) -> Iterator[Outcome]:
        """Yield each image's outcome as it comes, and one with no name for any other fault.

        Args:
            on_look: called after each look that is made in this process.
        """
        yield from (Outcome("", fault) for fault in self._inputs.faults)
        if not self._inputs.items:
            return
        with as_wrong_call():
            recipe = self._job.recipe
        claims = {
            name: digest(recipe + os.fsencode(os.path.realpath(path)))
            for name, path in self._inputs.items
        }
        started = time.time()
        self._stamps.clear()
        with claiming(self.out, claims):
            yield from map(self._recorded, self._outcomes(on_look))
            yield from self._write_tables()
        folders = {self.out, *((self.out / name).parent for name in self._stamps)}
        folders.update(folder for table in self.tables for folder in table.glob("**/"))
        remove_partial(folders, before=started)

    def _recorded(self, outcome: Outcome) -> Outcome:
        """Note an image's result for the tables, and add the fault if COCO's will lack it."""
        if outcome.stamp is None:
            return outcome
        self._stamps[outcome.name] = outcome.stamp
        if self._ids and len(self._stamps) == 1:  # now, and not after the last image
            self._ids.check(self._load(outcome.name))
        if self._ids and outcome.name not in self._ids.images and not outcome.error:
            fault = f"{outcome.name} isn't in {self._ids.path}, so it has no COCO results."
            return replace(outcome, error=fault)
        return outcome

    def _write_tables(self) -> Iterator[Outcome]:
        done = [item for item in self._inputs.items if item.name in self._stamps]
        stamps = [self._stamps[item.name] for item in done]
        collection = Collection(dict(done), stamps, self._load, self._ids)
        for name in self._formats if done else ():
            try:
                self.tables += self._write_table(collection, name)
            except (InputError, OSError) as error:
                yield from (Outcome("", fault) for fault in describe(error).splitlines())

    def _outcomes(self, on_look: OnLook | None) -> Iterator[Outcome]:
        items = self._inputs.items
        if self._scheduler is not None:
            from foveal.batch.cluster import on_cluster

            return on_cluster(self._job, items, self._scheduler)
        if min(self._workers, len(items)) > 1:
            return local.in_processes(self._job, items, self._workers)
        return local.in_this_process(self._job, items, on_look)

    def _write_table(self, collection: Collection, name: str) -> list[Path]:
        """One image alone has files of its own name, which the next command won't replace."""
        if self._inputs.single and FORMATS[name].table:
            return saving.save(next(iter(collection)), self.out, [name], self._ids)
        if not self._inputs.single and FORMATS[name].together:
            return [saving.save_together(collection, self.out, name)]
        return []

    def _load(self, name: str) -> Subject:
        path = outputs.path_of(self.out, name, "json")
        stored = result_json.read(path)
        if stored.checksum != self._stamps[name].checksum:
            raise InputError(f"{path} was changed during this run, so no table is made from it.")
        return replace(stored, image=name, source=self._inputs.root / name)


def explore_many(
    inputs: PathSpec | Iterable[PathSpec], out: PathSpec = "out", **options: Any
) -> list[Outcome]:
    """Do what `foveal explore` does; the arguments are `Batch`'s. A bad file raises nothing:
    its outcome has an `error`."""
    return list(Batch(inputs, out, **options).run())


def _check_writable(out: Path) -> None:
    nearest = next(place for place in (out, *out.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise UsageError(f"Results can't go in {out}: {nearest} is a file.")
    if not os.access(nearest, os.W_OK):
        raise UsageError(f"Results can't go in {out}: {nearest} is read-only.")
