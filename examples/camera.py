"""Drive a pan-tilt-zoom camera. A simulated one stands in: replace `move_and_grab` with yours.

python examples/camera.py IMAGE [DETECTOR]
"""

import sys

import foveal

camera = foveal.Camera(pan=(-45, 45), tilt=(-25, 25), widest=60, narrowest=15, slew=60, settle=0.3)
detector = foveal.load_detector(sys.argv[2] if len(sys.argv) > 2 else "detr")
stand_in = foveal.SimulatedCamera(sys.argv[1], camera, error=0.3)


def move_and_grab(gaze):
    """Go to `gaze.pose`, and return the pose read back and an RGB frame of `gaze.view_size`."""
    reached, frame = stand_in.capture(gaze)
    return reached.pose, frame


explorer = foveal.Explorer(camera=camera, classes=["person"], looks=12)
while (gaze := explorer.ask()) is not None:
    (pan, tilt, fov), frame = move_and_grab(gaze)
    explorer.tell(gaze, detector(frame), reached=gaze.at(pan, tilt, fov), view=frame)

found = explorer.objects
for label, confidence, (pan, tilt, _, height) in zip(
    found.labels, found.confidence, found.angles, strict=True
):
    print(f"{label} {confidence:.2f} at pan {pan:.1f}°, tilt {tilt:.1f}°, {height:.1f}° high")
print(f"{explorer.calls} looks in {stand_in.seconds:.1f} s of the camera's time")
