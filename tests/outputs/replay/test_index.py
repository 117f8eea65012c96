"""A folder's index, in Chromium."""

import pytest

import foveal

expect = pytest.importorskip("playwright.sync_api").expect

A, B, C = "a #1?.png", "sub/<i>b.png", "c%20.png"


@pytest.fixture
def index(visit, folder):
    return visit(folder / "index.html", *folder.rglob("*.html"))


def names(page):
    return page.locator("tr:visible .name")


def test_it_sorts_and_links(index, folder):
    expect(names(index)).to_have_text([A, C, B])
    expect(index.locator("tbody img")).to_have_count(3)
    index.get_by_role("button", name="Objects").click()
    expect(names(index)).to_have_text([B, C, A])
    missed = {n: foveal.Result.load(folder / f"{n}.json").expected_missed for n in (A, C, B)}
    for descending in (True, False):
        index.get_by_role("button", name="Expected missed").click()
        expect(names(index)).to_have_text(sorted(missed, key=missed.get, reverse=descending))
    index.locator("#filter").fill("#1")
    names(index).click()
    expect(index.locator("#position")).to_have_text("Call 3 of 3")
    expect(index.locator("h1")).to_have_text(A)


def test_words_match_in_any_order_and_no_match_is_said(index):
    for words in ("red blue", "blue red", " BLUE,  red ", "red sub/"):
        index.locator("#filter").fill(words)
        expect(names(index)).to_have_text([B])
        expect(index.locator("#matches")).to_have_text("Showing 1 of 3.")
    index.locator("#filter").fill("red <b>green")
    expect(names(index)).to_have_count(0)
    expect(index.locator("#matches")).to_contain_text("No image has “red” and “<b>green”")
    index.locator("#filter").fill("")
    expect(names(index)).to_have_count(3)
    expect(index.locator("#matches")).to_be_empty()


@pytest.mark.parametrize("way", ["back", "link", "reload"])
def test_the_list_is_the_same_on_return(index, way):
    index.get_by_role("button", name="Objects").click()
    index.locator("#filter").fill("red .png")
    names(index).first.click()
    expect(index.locator("h1")).to_have_text("<i>b.png")
    if way == "link":
        index.get_by_role("link", name="All images").click()
    else:
        index.go_back()
    if way == "reload":
        index.reload()
    expect(names(index)).to_have_text([B, C])
    expect(index.locator("#filter")).to_have_value("red .png")
    index.get_by_role("button", name="Objects").click()
    expect(names(index)).to_have_text([C, B])
