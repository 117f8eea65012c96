"""The pages in Firefox, driven by Marionette. Every test also fails on a script's error."""

import os
import shutil
import subprocess
import time

import numpy as np
import pytest
import spots

import foveal
from foveal.outputs.replay import search
from foveal.search.run import Outcome, Run, Trace

marionette = pytest.importorskip("marionette_driver.marionette")

#: Marionette takes a free port of 127.0.0.1, no name is looked up, and errors go to the log.
PREFERENCES = """
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("devtools.console.stdout.content", true);
user_pref("fission.autostart", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
"""
HOME = "\ue011"  # WebDriver's code for the key
MIDDLE = """
const canvas = document.querySelector(arguments[0]);
return [...canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data];
"""
RED_PIXELS = """
const canvas = document.getElementById("stage");
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
return Array.from(data).filter((red, i, all) => i % 4 === 0 && red - all[i + 1] > 100).length;
"""


def until(condition):
    deadline = time.monotonic() + 40
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path):
        self.driver.navigate(path.as_uri())

    def find(self, selector):
        return until(lambda: self.driver.find_elements("css selector", selector))[0]

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((n) => n.textContent)"
        return self.driver.execute_script(script, [selector])

    def expect(self, selector, *texts):
        until(lambda: self.texts(selector) == list(texts))

    def expect_colour(self, canvas, colour):
        def middle():
            return np.array(self.driver.execute_script(MIDDLE, [canvas]))

        until(lambda: np.abs(middle() - (*colour, 255)).max() < 10)

    def press(self, key):
        self.driver.actions.sequence("key", "keyboard").send_keys(key).perform()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("no firefox is on PATH")
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text(PREFERENCES)
    command = [program, "--headless", "--marionette", "--offline", "--profile", profile]
    env = os.environ | {"HOME": str(profile), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    log, port = profile / "log", profile / "MarionetteActivePort"
    with log.open("w") as output:
        process = subprocess.Popen(command, env=env, stdout=output, stderr=output)
    try:
        number = until(lambda: port.exists() and port.read_text())
        driver = marionette.Marionette("127.0.0.1", int(number))
        driver.start_session()
        yield driver, log
        driver.delete_session()
    finally:
        process.terminate()
        process.wait()


@pytest.fixture
def tab(firefox):
    driver, log = firefox
    before = len(log.read_text())
    yield Tab(driver)
    lines = log.read_text()[before:].splitlines()
    assert [line for line in lines if "JavaScript error" in line and "resource:" not in line] == []


def test_an_images_page_steps_plays_and_zooms(tab, folder):
    tab.open(folder / "c%20.png.html")
    tab.expect("#position", "Call 3 of 3")
    tab.expect(".legend .series-0", "2")
    tab.press(HOME)
    tab.expect("#story", "An overview of the whole image found 2 red.")
    tab.find("#forward").click()
    tab.find("#show-shade").click()
    tab.press(" ")
    tab.expect("#position", "Call 3 of 3")
    assert tab.find("#show-shade").is_selected()
    tab.find(".tile").click()
    tab.expect_colour("#crop", spots.COLOURS[0])
    tab.find("#locate").click()
    tab.find("#clear").click()
    tab.find("#zoom-actual").click()
    tab.expect("#scale", "100%")
    until(lambda: abs(tab.driver.execute_script(RED_PIXELS) - 64**2) < 200)


def test_the_index_is_the_same_on_return(tab, folder):
    tab.open(folder / "index.html")
    tab.find("[data-key=objects] button").click()
    tab.find("#filter").send_keys("png red")
    for go_back in (tab.driver.go_back, lambda: tab.find("#index").click()):
        tab.find("tr:not([hidden]) a").click()
        tab.expect("#position", "Call 3 of 3")
        go_back()
        tab.expect("tr:not([hidden]) .name", "sub/<i>b.png", "c%20.png")
        assert tab.find("#filter").get_property("value") == "png red"


def test_a_semantic_map_in_a_notebooks_frame(tab, tmp_path):
    options = {"retina": "laplacian", "belief": "kaplan", "looks": 2}
    result = foveal.explore(spots.picture(), detector=spots.find, **options)
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{result._repr_html_()}", "utf-8")
    tab.open(tmp_path / "notebook.html")
    tab.driver.switch_to_frame(0)
    tab.expect("#shown", str(len(result.objects)))
    tab.find("#back").click()
    tab.expect("#position", "Call 1 of 2")


def test_a_searchs_page(tab, tmp_path):
    world = {"kind": "flatland", "origin": [0, 0, 0], "size": [1, 1]}
    trace = Trace()
    for step, pose in enumerate([(0.5, 0.5, 0), (0.2, 0.2, 0)]):
        trace.add(np.array([(0.5, 0.5), pose[:2]]), pose, pose, 4 - step, 0.5)
        trace.add_frame(np.eye(2))
    run = Run(world, "greedy", "stubborn", None, None, trace, Outcome(1, 0.4, True, True))
    search.save(run, tmp_path / "search.html")
    tab.open(tmp_path / "search.html")
    tab.expect("#entropy .legend", "3 nats")
    tab.find("#back").click()
    tab.expect("#entropy .legend", "4 nats")
    tab.expect_colour("#stage", (28, 100, 214))  # the searcher
