"""What a page says in words and counts, in Chromium."""

from dataclasses import replace

import numpy as np
import pytest
import spots

import foveal
from foveal.outputs.replay.history import History
from foveal.outputs.replay.track_history import TrackState

expect = pytest.importorskip("playwright.sync_api").expect

RED, BLUE = 0, 1


def track(x, label, *confidences):
    """In the top left of the image. A look that leaves it as it was has None."""
    box = [x, 200, x + 40, 240]
    return [
        TrackState(step, confidence, True, label, box, [(label, 1.0)])
        for step, confidence in enumerate(confidences)
        if confidence is not None
    ]


@pytest.fixture
def page_with(visit, tmp_path, monkeypatch):
    """Opens the page of a search of three looks, with these tracks in place of its own."""

    def open_page(*tracks):
        result = foveal.explore(spots.picture(), detector=spots.find, looks=3)
        history = replace(History.of(result.subject), tracks=list(tracks))
        monkeypatch.setattr(History, "of", lambda _: history)
        return visit(*result.save(tmp_path, "html"))

    return open_page


def test_the_caption_the_chart_and_the_tiles_count_by_one_threshold(page_with):
    page = page_with(
        track(0, RED, 0.6, 0.4, None),  # less sure, but still in the result
        track(50, RED, 0.1, 0.35, None),
        track(100, BLUE, 0.9, 0.2, None),
        track(150, RED, 0.9, 0.2, 0.8),
        track(200, BLUE, 0.7, None, 0.0),  # gives way to the next, which is the same object
        track(202, BLUE, None, None, 0.8),
    )

    def check(look, count, caption, threshold="30%"):
        page.locator("#step").fill(str(look))
        assert page.locator("#story").text_content().partition(" found ")[2] == caption
        expect(page.locator(".legend")).to_contain_text(f"{count} found, at {threshold} or more")
        expect(page.locator(".tile")).to_have_count(count)

    check(1, 4, "2 red, 2 blue.")
    check(2, 3, "1 red. Fell below 30%: 1 blue. Fell below 30% for now: 1 red.")
    check(3, 4, "1 red.")
    page.get_by_label("blue 1").uncheck()
    check(1, 2, "2 red.")
    page.locator("#confidence").fill("0.5")
    check(2, 0, "nothing new. Fell below 50%: 1 red. Fell below 50% for now: 1 red.", "50%")


def test_a_history_ends_on_the_titles_value(page_with):
    *earlier, last = track(900, RED, 0.297, 0.646, 0.634)
    page = page_with([*earlier, last._replace(seen=False)])
    page.locator(".tile").click()
    expect(page.locator("#detail-title")).to_have_text("red63%")
    expect(page.locator(".change")).to_have_text(["<30%", "<30% → 65%", "65% → 63%"])


def test_one_figure_has_one_value(visit, tmp_path):
    result = foveal.explore(spots.picture(), detector=spots.find, looks=2, pack=False)
    result = replace(result, missed_interval=(0, 3.2))
    for missed, text in [(0.2496, "0.2"), (0.25, "0.2"), (0.4496, "0.5"), (3.0, "3.0")]:
        (path,) = replace(result, expected_missed=missed).save(tmp_path / str(missed), "html")
        page = visit(path)
        expect(page.locator("dd")).to_have_text(
            ["3", "2", f"{result.seen_sharply:.0%}", f"{text} (0–4)"]
        )
        expect(page.locator(".legend span")).to_have_text(
            [
                "3 found, at 30% or more",
                f"{text} (90%: 0–4) expected missed, of what this detector could find",
            ]
        )
        expect(page.locator(".footnote")).to_contain_text("only what this detector could find")


def test_a_region_of_a_semantic_map_lists_the_boxes_of_looks_before_it_formed(visit, tmp_path):
    """Blue wins the cells at first, though every look has a red box on them too."""
    calls = []

    def detect(pixels):
        calls.append(None)
        xyxy = [[130, 130, 250, 250]] * 3
        scores = [[1, 0], [0, 0.9], [0, 0.9]] if len(calls) == 1 else [[0.8, 0]] * 3
        return foveal.Detections(xyxy, np.array(scores), spots.NAMES)

    options = {"retina": "laplacian", "belief": "sum", "looks": 3}
    result = foveal.explore(spots.picture(), detector=detect, **options)
    page = visit(*result.save(tmp_path, "html"))
    page.locator(".tile").click()
    expect(page.locator("#detail-title bdi")).to_have_text("red")
    expect(page.locator("#changes small")).to_have_text(
        ["boxed as red 100%", "boxed as red 80%", "boxed as red 80%"]
    )
    expect(page.locator("body")).not_to_contain_text("expected missed", use_inner_text=True)
