"""`foveate`: one image through one retina, with no detector."""

from typing import Any

import numpy as np

from foveal.errors import UsageError
from foveal.retinas.named import fixating_retina
from foveal.sources import Source, open_scene

#: The limits of an image that is foveated at its own size.
MOST_PIXELS, LONGEST_SIDE = 64_000_000, 32_000


def foveate(
    image: Source,
    fixation: tuple[float, float] | None = None,
    *,
    retina: str = "laplacian",
    cortex: bool = False,
    **settings: Any,
) -> np.ndarray:
    """An image as a retina shows it, at the image's own scale: (H, W, 3) uint8 RGB.

    For many gazes at one image, make the retina once and call its `render`.

    Args:
        image: a path, an RGB array or a PIL image.
        fixation: x and y in pixels. The default is the centre.
        retina: "laplacian", "log-polar", "tessellated" or "compact".
        cortex: gives the cortical image of a log-polar or tessellated retina, in place of its
            projection back onto the scene.
        settings: the retina's, such as `fovea=(40, 30)` and `levels=4`.
    """
    scene = open_scene(image)
    width, height = scene.size
    if width * height > MOST_PIXELS or max(scene.size) > LONGEST_SIDE:
        raise UsageError(
            f"An image to foveate has at most {MOST_PIXELS:,} pixels and {LONGEST_SIDE:,} a side; "
            f"this one is {width}×{height}. Scale it down first."
        )
    eye = fixating_retina(retina, scene.size, **{"input_size": None} | settings)
    gaze = eye.gaze((width / 2, height / 2) if fixation is None else fixation)
    if not cortex:
        return eye.render(scene, gaze)
    return eye.cortex(eye.prepare(scene.read(gaze.window, eye.frame)), eye.centre(gaze))
