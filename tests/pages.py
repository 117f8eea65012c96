"""Looks at a replay page that is open in Chromium."""

import numpy as np


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def on_stage(page, point, size):
    """Where a point of the image lies on the stage, while all of it shows."""
    box = page.locator("#stage").bounding_box()
    sides = np.array([box["width"], box["height"]])
    x, y = (np.subtract(point, np.divide(size, 2))) * min(sides / size) + sides / 2
    return {"x": x, "y": y}


def rgba(page, canvas="#stage", at=None):
    """At a place on a canvas, or in its middle."""
    script = """(canvas, at) => {
        const pen = new OffscreenCanvas(1, 1).getContext("2d");
        const { x, y } = at ?? { x: canvas.width / 2, y: canvas.height / 2 };
        pen.drawImage(canvas, -Math.floor(x), -Math.floor(y));
        return [...pen.getImageData(0, 0, 1, 1).data];
    }"""
    settle(page)
    return np.array(page.locator(canvas).evaluate(script, at))


def colour(page, canvas="#stage", at=None):
    """Once the pictures have been decoded."""
    tries = (rgba(page, canvas, at) for _ in range(100))
    return next(pixel[:3] for pixel in tries if pixel[3] == 255)
