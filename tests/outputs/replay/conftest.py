import functools
import shutil

import pytest
import spots
from pages import settle
from PIL import Image

import foveal

FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def tabs():
    """Gives a tab of Chromium, with a touch screen or without."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium is on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=FLAGS)
        yield functools.cache(lambda touch: browser.new_page(has_touch=touch, offline=True))


@pytest.fixture
def visit(tabs):
    """Opens a page. The test fails on a console message, an error or a request."""
    faults, opened, used = [], set(), set()
    listeners = {
        "console": lambda message: faults.append(message.text),
        "pageerror": lambda error: faults.append(error.stack),
        "request": lambda request: request.url in opened or faults.append(request.url),
    }

    def open_page(path, *links, size=(1100, 700), touch=False):
        if (tab := tabs(touch)) not in used:
            used.add(tab)
            for event, listener in listeners.items():
                tab.on(event, listener)
        opened.update(file.as_uri() for file in (path, *links))
        tab.set_viewport_size({"width": size[0], "height": size[1]})
        tab.goto(path.as_uri())
        return tab

    yield open_page
    for tab in used:
        settle(tab)
        for event, listener in listeners.items():
            tab.remove_listener(event, listener)
    assert faults == []


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """The pages and the index of three images: with one blue square, with two red and a blue, and
    with two red."""
    inputs, out = tmp_path_factory.mktemp("in"), tmp_path_factory.mktemp("out")
    for name, rows in {"a #1?.png": [2], "sub/<i>b.png": [0, 1, 2], "c%20.png": [0, 1]}.items():
        (inputs / name).parent.mkdir(exist_ok=True)
        labels = [spots.LABELS[row] for row in rows]
        pixels = spots.picture(squares=spots.SQUARES[rows], labels=labels)
        Image.fromarray(pixels).save(inputs / name, compress_level=1)
    foveal.explore_many(inputs, out, detector=spots.find, formats="html", looks=3)
    return out
