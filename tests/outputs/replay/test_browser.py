"""An image's page and a search's, in Chromium."""

import globes
import numpy as np
import pytest
import spots
from pages import colour, on_stage, rgba, settle
from replays import Scripted, images_of

import foveal
from foveal.geometry import boxes
from foveal.outputs import replay
from foveal.outputs.replay import search
from foveal.retinas.zoom import ZoomRetina
from foveal.search.run import Outcome, Run, Trace

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "</script><img src=x onerror=alert(1)>&amp;{{7*7}}"
SIZE = (3000, 2000)
SQUARES = np.array([[300, 300, 360, 360], [2400, 1500, 2460, 1560], [1500, 400, 1800, 700]])


def cued(pixels):
    """It is unsure of small squares, and calls the blue ones by a name that looks like markup."""
    found = spots.find(pixels)
    weak = np.where(boxes.sizes(found.xyxy) < 20, 0.02, 1)[:, None]
    return foveal.Detections(found.xyxy, found.scores * weak + 0.03 * weak, ["red", MARKUP])


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    image = spots.picture(SIZE, SQUARES)
    windows = [(0, 0, *SIZE), (0, 0, 640, 640), (2100, 1200, 2740, 1840), (900, 1000, 1540, 1640)]
    policy = Scripted(*map(ZoomRetina(SIZE).gaze, windows))
    result = foveal.explore(image, detector=cued, policy=policy, looks=4, name="<b>a & b.png")
    assert len(result.objects) == 3
    return result, *result.save(tmp_path_factory.mktemp("page"), "html")


def test_stepping_by_slider_buttons_keys_chart_and_play(visit, written):
    page = visit(written[1])
    position = page.locator("#position")
    expect(position).to_have_text("Call 4 of 4")
    expect(page.locator(".tile")).to_have_count(3)
    for key, look in [("ArrowLeft", 3), ("Home", 1), ("ArrowLeft", 1), ("End", 4)]:
        page.keyboard.press(key)
        expect(position).to_have_text(f"Call {look} of 4")
    page.locator("#step").fill("1")
    expect(page.locator(".tile")).to_have_count(1)
    expect(page.locator("#story")).to_contain_text("An overview")
    expect(page.locator(".legend")).to_contain_text("1 found, at 30% or more")
    page.keyboard.press("ArrowRight")  # with the slider in focus, still one step
    expect(position).to_have_text("Call 2 of 4")
    expect(page.locator("#story")).to_contain_text("found 1 red")
    page.locator("#progress svg").click(position={"x": 30, "y": 30})
    expect(position).to_have_text("Call 1 of 4")
    page.locator("#forward").click()
    page.locator("#forward").click()
    page.locator("#step").press(" ")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Pause")
    expect(position).to_have_text("Call 4 of 4")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")


def test_the_view_and_the_layers_follow_the_step(visit, written):
    result, path = written
    page = visit(path)
    page.locator("#step").fill("2")
    gaze = result.looks[1].gaze
    square = SQUARES[boxes.shared_area(SQUARES, np.array(gaze.window)).argmax()]
    view, window = page.locator("#view").bounding_box(), np.array(gaze.window)
    sides = np.array([view["width"], view["height"]])
    offset = boxes.centres(square) - boxes.centres(window)
    x, y = offset * min(sides / boxes.sides(window)) + sides / 2
    painted = result.scene.read(tuple(square.astype(int)), (1, 1))[0, 0]
    assert np.abs(colour(page, "#view", {"x": x, "y": y}) - painted).max() < 25

    page.locator("#step").fill("1")
    cue = on_stage(page, boxes.centres(SQUARES[0]) + np.array([0, 50]), SIZE)
    red, green, blue = colour(page, at=cue)
    assert blue > red > green + 30
    page.locator("#show-gain").uncheck()
    plain = colour(page, at=cue)
    assert np.ptp(plain) < 5
    page.locator("#show-shade").check()
    assert colour(page, at=cue).sum() < 0.7 * plain.sum()


def test_filters_and_names_that_stay_text(visit, written):
    page = visit(written[1])
    expect(page.locator("h1")).to_have_text("<b>a & b.png")
    expect(page.locator("#summary")).to_contain_text(f"2 red, 1 {MARKUP}")
    page.get_by_label("red 2").uncheck()
    expect(page.locator(".tile")).to_have_count(1)
    page.locator(".tile").click()
    expect(page.locator("#detail-title bdi")).to_have_text(MARKUP)
    assert page.locator("img, h1 b").count() == 0
    page.keyboard.press("Escape")
    page.locator("#every").click()
    expect(page.locator("#shown")).to_have_text("3")
    page.locator("#confidence").fill("1")
    expect(page.locator("#shown")).to_have_text("0")
    page.locator("#step").fill("1")
    page.locator("#confidence").fill("0")
    expect(page.locator("#shown")).to_have_text("3")  # the weak cues too


def test_clicking_an_object_then_panning_and_zooming(visit, written):
    result, path = written
    page = visit(path)
    expect(page.locator(".tile")).to_have_count(3)
    spot = on_stage(page, boxes.centres(SQUARES[1]), SIZE)
    page.locator("#stage").click(position=spot)
    row = boxes.iou(SQUARES[1:2], result.objects.xyxy).argmax()
    confidence = f"{result.objects.confidence[row]:.0%}"
    expect(page.locator("#detail-title")).to_have_text(f"red{confidence}")
    expect(page.locator(".bar").first).to_contain_text("red97%")
    expect(page.locator("#changes")).to_contain_text(f"Call {result.objects.looks[row][-1] + 1}")
    expect(page.locator("#changes .up").last).to_contain_text("→")
    assert np.abs(colour(page, "#crop") - spots.COLOURS[0]).max() < 10

    page.locator("#show-gain").uncheck()
    page.locator("#locate").click()
    assert np.abs(colour(page) - spots.COLOURS[0]).max() < 10
    page.locator("#stage").hover()
    page.mouse.down()
    page.mouse.move(100, 200, steps=2)
    page.mouse.up()
    assert np.ptp(colour(page)) < 5
    expect(page.locator("#detail")).to_be_visible()  # a drag is no click
    page.keyboard.press("0")
    beside = spot | {"x": spot["x"] - 25}
    assert np.ptp(colour(page, at=beside)) < 5
    page.locator("#stage").hover(position=spot)
    page.mouse.wheel(0, -900)
    expect(page.locator("#stage")).to_have_class("pointing zoomed")
    assert np.abs(colour(page, at=beside) - spots.COLOURS[0]).max() < 10


@pytest.mark.parametrize("control", ["#back", "#zoom-in", "#show-shade", ".tile"])
def test_space_plays_after_a_click(visit, written, control):
    page = visit(written[1])
    colour(page)
    page.locator(control).first.click()
    settle(page)
    before = page.locator("#scale").text_content(), page.is_checked("#show-shade")
    for label in ("Pause", "Play"):
        page.keyboard.press(" ")
        expect(page.locator("#play")).to_have_attribute("aria-label", label)
    settle(page)
    assert before == (page.locator("#scale").text_content(), page.is_checked("#show-shade"))


def test_space_presses_a_control_that_the_keyboard_went_to(visit, written):
    page = visit(written[1])
    colour(page)
    page.locator("#show-gain").click()
    page.keyboard.press("Tab")
    page.keyboard.press(" ")
    expect(page.locator("#show-shade")).to_be_checked()
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")


def test_full_size_and_a_clear_view(visit, written):
    page = visit(written[1])
    stage = page.locator("#stage").bounding_box()
    expect(page.locator("#scale")).to_have_text(f"{stage['height'] / SIZE[1]:.0%}")
    page.locator("#stage").click(position=on_stage(page, boxes.centres(SQUARES[1]), SIZE))
    page.locator("#locate").click()
    page.locator("#show-shade").check()
    page.get_by_role("button", name="1:1").click()
    expect(page.locator("#scale")).to_have_text("100%")
    expect(page.locator("#reduced")).to_be_hidden()
    row = """(canvas) => {
        const pen = new OffscreenCanvas(canvas.width, 1).getContext("2d");
        pen.drawImage(canvas, 0, -Math.floor(canvas.height / 2));
        return [...pen.getImageData(0, 0, canvas.width, 1).data];
    }"""

    def red_and_other_pixels():
        settle(page)
        pixels = np.reshape(page.locator("#stage").evaluate(row), (-1, 4))[:, :3]
        red, green, blue = pixels.T
        return (red - green > 100).sum(), ((abs(green - blue) > 25) | (green > 200)).sum()

    assert red_and_other_pixels()[1] > 0
    page.get_by_label("Clear view").check()
    assert red_and_other_pixels() == (pytest.approx(60, abs=1), 0)


def test_a_small_image_can_be_seen_at_full_size_too(visit, tmp_path):
    result = foveal.explore(np.zeros((100, 150, 3), np.uint8), detector=spots.find, looks=1)
    page = visit(*result.save(tmp_path, "html"))
    colour(page)
    assert int(page.locator("#scale").text_content().rstrip("%")) > 200
    page.keyboard.press("1")
    expect(page.locator("#scale")).to_have_text("100%")
    page.keyboard.press("0")
    expect(page.locator("#scale")).not_to_have_text("100%")


@pytest.mark.parametrize("panorama", [False, True])
def test_a_reduced_image_says_so_once_it_is_enlarged(visit, tmp_path, panorama):
    grey = np.random.default_rng(0).integers(40, 200, (1200, 2400, 1), np.uint8)
    result = foveal.explore(grey.repeat(3, 2), detector=spots.find, panorama=panorama, looks=1)
    text = replay.page(result.subject, budget=900_000)
    (tmp_path / "a.html").write_text(text, "utf-8")
    page = visit(tmp_path / "a.html")
    colour(page)
    expect(page.locator("#reduced")).to_be_hidden()
    page.keyboard.press("1")
    share = images_of(text)["pictures"][0].width / 2400
    expect(page.locator("#reduced")).to_be_visible()
    expect(page.locator("#reduced")).to_contain_text(f"at {share:.0%} of full size")


def swipe(page, start, by):
    """With a finger, which the browser may take for a scroll."""
    session = page.context.new_cdp_session(page)
    for share in np.linspace(0, 1, 6):
        x, y = np.add(start, share * np.array(by))
        touch = {"type": "touchMove" if share else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        session.send("Input.dispatchTouchEvent", touch)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    settle(page)


@pytest.mark.parametrize("control", ["#progress svg", "#step"])
def test_a_finger_scrolls_from_a_control_and_seeks_along_it(visit, written, control):
    page = visit(written[1], size=(360, 400), touch=True)

    def spot():
        colour(page)
        page.locator(control).evaluate("(node) => node.scrollIntoView({ block: 'center' })")
        settle(page)
        box = page.locator(control).bounding_box()
        return box["x"] + 0.1 * box["width"], box["y"] + box["height"] / 2

    start, scrolled = spot(), page.evaluate("scrollY")
    swipe(page, start, (4, 80))
    assert page.evaluate("scrollY") < scrolled
    expect(page.locator("#position")).to_have_text("Call 4 of 4")
    page = visit(written[1], size=(360, 400), touch=True)  # the first may still be gliding
    page.touchscreen.tap(*spot())
    expect(page.locator("#position")).to_have_text("Call 1 of 4")
    swipe(page, spot(), (270, 5))
    expect(page.locator("#position")).to_have_text("Call 4 of 4")


@pytest.mark.parametrize("size", [(320, 568), (667, 375), (844, 390)])
def test_on_a_phone_a_tapped_box_shows_its_crop_and_nothing_is_cut_off(visit, written, size):
    page = visit(written[1], size=size, touch=True)
    colour(page)
    page.keyboard.press("Home")
    expect(page.locator("#story")).to_contain_text(f"found 1 {MARKUP}.")
    whole = (
        "(node) => node.scrollHeight <= node.clientHeight && node.scrollWidth <= node.clientWidth"
    )
    assert page.locator(".story").evaluate(whole)
    page.locator("#stage").tap(position=on_stage(page, boxes.centres(SQUARES[2]), SIZE))
    expect(page.locator("#crop")).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#detail-title")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]
    assert page.locator("#stage").bounding_box()["width"] > min(size[0] - 30, 500)


def test_the_semantic_map_in_a_notebooks_frame(visit, tmp_path):
    options = {"retina": "laplacian", "belief": "kaplan", "looks": 3}
    result = foveal.explore(spots.picture(), detector=spots.find, **options)
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{result._repr_html_()}", "utf-8")
    (frame,) = visit(tmp_path / "notebook.html").main_frame.child_frames
    expect(frame.locator("#story")).to_contain_text("A fixation")
    frame.locator("#show-looks").uncheck()
    cell = on_stage(frame, result.objects.xyxy[0, 2:] - 8, spots.SIZE)
    tinted = colour(frame, at=cell)
    frame.locator("#show-map").uncheck()
    assert np.abs(tinted - colour(frame, at=cell)).max() > 30


def test_an_object_on_a_panoramas_seam_is_on_both_sides(visit, tmp_path):
    image = globes.Globe([(180, 0, 10)]).paint((2048, 1024))
    result = foveal.explore(image, detector=globes.red_detector, panorama=True, looks=6)
    page = visit(*result.save(tmp_path, "html"))
    expect(page.locator("#story")).to_contain_text("pitch -90°")
    for x in (12, 2036):
        page.keyboard.press("Escape")
        page.locator("#stage").click(position=on_stage(page, (x, 512), (2048, 1024)))
        expect(page.locator("#changes li")).to_have_count(1)
        expect(page.locator("#detail")).to_be_visible()
    middle = page.locator("#crop").bounding_box()["width"] / 2
    for x in (middle - 30, middle + 30):
        assert colour(page, "#crop", {"x": x, "y": 100})[0] > 200


@pytest.mark.parametrize("kind", ["flatland", "building"])
def test_a_search_is_replayed(visit, tmp_path, kind):
    world = {"kind": kind, "origin": [0, 0, 0], "size": [1, 1]}
    if kind == "flatland":
        world["segments"], target = np.array([[0.4, 0.4, 0.6, 0.4, 0.2, 1]]), [0.9, 0.9, 1, 0.9, 1]
    else:
        world |= {"cells": np.eye(8, dtype=np.uint8), "field_of_view": 1.0, "range": 0.05}
        target = [0.9, 0.9]
    trace, corners = Trace(), [(0.1, 0.3), (0.1, 0.3), (0.45, 0.3), (0.45, 0.1)]
    for step in range(3):
        pose = (*corners[step + 1], 0)
        trace.add(np.array(corners[step : step + 2]), pose, pose, 4 - 1.5 * step, 0.5)
        trace.add_frame(np.array([[0, step == 0], [step > 0, 0]]))  # bottom right, then top left
        if kind == "building":
            trace.add_view(np.array([46, 47] if step else [16, 24]), 8)
    run = Run(world, MARKUP, "stubborn", target, None, trace, Outcome(2, 0.8, True, True))
    search.save(run, tmp_path / "search.html")
    page = visit(tmp_path / "search.html")

    def shown():
        """Whether the top left, the bottom right and a point of the path are painted."""
        points = np.array([(0.2, 0.8), (0.8, 0.2), (0.2, 0.3)]) * (608, -608) + (16, 624)
        return [rgba(page, at=on_stage(page, point, (640, 640)))[3] > 100 for point in points]

    expect(page.locator("#summary")).to_contain_text(MARKUP)
    expect(page.locator("#entropy .legend")).to_have_text("1 nats")
    assert shown() == [True, False, True]
    page.keyboard.press("Home")
    expect(page.locator("#entropy .legend")).to_have_text("4 nats")
    assert shown() == [False, True, False]
    if kind == "building":
        page.get_by_label("Posterior", exact=True).uncheck()
        cells = np.array([(0.06, 0.44), (0.94, 0.69)]) * (608, -608) + (16, 624)

        def in_view():
            return [rgba(page, at=on_stage(page, cell, (640, 640)))[3] > 0 for cell in cells]

        assert in_view() == [True, False]
        page.locator("#forward").click()
        assert in_view() == [False, True]
        page.get_by_label("Camera's view").uncheck()
        assert in_view() == [False, False]
