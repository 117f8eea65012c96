"""Own the loop: foveal needs only the image's size, so the pixels and the detector can be anywhere.

python examples/own_loop.py IMAGE
"""

import sys

import numpy as np
from PIL import Image, ImageOps

import foveal

image = ImageOps.exif_transpose(Image.open(sys.argv[1])).convert("RGB")
detect = foveal.load_detector("detr")  # or any function from RGB pixels to foveal.Detections

explorer = foveal.Explorer(size=image.size, classes=["person"], looks=6)
while (gaze := explorer.ask()) is not None:
    view = np.asarray(image.resize(gaze.view_size, Image.BILINEAR, box=gaze.window))
    explorer.tell(gaze, detect(view), view=view)

found = explorer.objects
for label, confidence, box in zip(found.labels, found.confidence, found.xyxy, strict=True):
    print(f"{label} {confidence:.2f} at {box.round()}")
