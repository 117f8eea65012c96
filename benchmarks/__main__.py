"""Measure foveal, and fit its shipped models. Each benchmark has a --help of its own."""

import argparse
import importlib

#: Each is a module `benchmarks.SUBJECT.NAME`, with `add_arguments(parser)` and `main(args)`.
BENCHMARKS = {
    "zoom": {
        "tiling": "AP50 against calls and seconds, beside plain tiling",
        "peers": "our plain tiling beside the real SAHI, at the same settings",
        "batching": "what is lost by choosing several looks at once, or by dropping weak boxes",
        "photos": "the default search beside one pass, on ordinary photos",
        "intervals": "how often the interval of `expected_missed` holds",
        "copies": "one 4K photo, beside a hundred copies of it in one image",
        "calibrating": "what `foveal calibrate` gains on a new kind of scene",
        "fitting": "fit the shipped model",
    },
    "thesis": {
        "speed": "the time to foveate, and to choose a gaze",
        "fitting": "fit the shipped models",
    },
    "sphere": {
        "panorama": "AP50 on panoramas, beside SAHI on the flat image",
        "camera": "a steerable camera's seconds, beside raster tours",
        "speed": "the time to cut a view from a panorama",
    },
    "shapes": {
        "oriented": "DOTA's objects that are found once, with a simulated detector",
        "masks": "mask AP50 on mosaics, beside plain tiling",
        "speed": "the time with masks, over that with boxes alone",
        "memory": "5,000 masks on a gigapixel image",
    },
    "search": {
        "flatland": "steps, regret and speed of the policies in flatland",
        "buildings": "distance to the target, speed and memory on building maps",
    },
    "speed": {
        "costs": "start-up, memory, and foveal's own time beside the detector's",
        "features": "the time and memory of every feature",
        "scale": "a gigapixel image, and fusing many boxes",
        "folders": "a growing folder, and runs that are killed",
        "replay": "the replay page's size, and the time to write it",
        "gpu": "the torch adapters on a GPU",
        "comparing": "the time of `foveal compare`, beside the detector's in it",
    },
}


def listing() -> str:
    lines = ["subjects and their benchmarks:"]
    for subject, summaries in BENCHMARKS.items():
        lines += [f"  {f'{subject} {name}':18} {summary}" for name, summary in summaries.items()]
    return "\n".join(lines)


def main(words: list[str] | None = None) -> None:
    as_written = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, epilog=listing(), formatter_class=as_written
    )
    parser.add_argument("subject", choices=BENCHMARKS)
    parser.add_argument("benchmark")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="those of the benchmark")
    chosen = parser.parse_args(words)
    if chosen.benchmark not in (names := BENCHMARKS[chosen.subject]):
        parser.error(f"the benchmarks of {chosen.subject} are {', '.join(names)}")

    # Only the chosen one is imported: some need the peers, or torch.
    module = importlib.import_module(f"benchmarks.{chosen.subject}.{chosen.benchmark}")
    parser = argparse.ArgumentParser(
        f"{parser.prog} {chosen.subject} {chosen.benchmark}",
        description=module.__doc__,
        formatter_class=as_written,
    )
    module.add_arguments(parser)
    module.main(parser.parse_args(chosen.arguments))


if __name__ == "__main__":
    main()
