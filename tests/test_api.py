import json
import pickle

import numpy as np
import pytest
import spots

import foveal
from foveal.errors import InputError, UsageError


def test_a_result_loads_back_and_rebuilds_its_belief(tmp_path):
    image = spots.save(tmp_path / "a.png")
    result = foveal.explore(image, detector=spots.find, classes=iter(["spot=red+blue"]), looks=3)
    saved, picture = result.save(tmp_path / "out")
    assert (saved.name, picture.name) == ("a.png.json", "a.png.foveal.jpg")
    loaded = foveal.Result.load(saved, image=image)
    assert loaded.settings["classes"] == {"spot": ["red", "blue"]}
    assert loaded.save(tmp_path / "again")[0].read_text() == saved.read_text()
    explorer = foveal.Explorer(loaded.size, **loaded.subject.explorer_options)
    for look in loaded.looks:
        explorer.tell(look.gaze, look.detections)
    np.testing.assert_allclose(explorer.objects.xyxy, result.objects.xyxy, atol=0.05)
    spots.assert_found(pickle.loads(pickle.dumps(result)).objects, labels=["spot"] * 3)


def test_loading_refuses_other_files(tmp_path):
    (path,) = foveal.explore(spots.picture(), detector=spots.find, looks=1).save(tmp_path, "json")
    with pytest.raises(UsageError, match="needs the image"):
        foveal.Result.load(path).save(tmp_path, "picture")
    with pytest.raises(InputError, match="for an image of size"):
        foveal.Result.load(path, image=np.zeros((9, 9)))
    stored = json.loads(path.read_text())
    path.write_text(json.dumps(stored | {"image": "../above"}))
    with pytest.raises(UsageError, match="outside"):
        foveal.Result.load(path).save(tmp_path)
    for content, message in ((stored | {"format": 2}, "newer"), ([], "not a result")):
        path.write_text(json.dumps(content))
        with pytest.raises(InputError, match=message):
            foveal.Result.load(path)


def test_a_detector_that_takes_batches_is_given_them():
    class Remote:
        batch_size, sizes = 4, ()
        __call__ = staticmethod(spots.find)

        def batch(self, views):
            self.sizes += (len(views),)
            return [spots.find(view) for view in views]

    pixels, remote = spots.picture((1920, 1080)), Remote()
    result = foveal.explore(pixels, detector=remote, looks=21, policy="raster")
    assert (result.detector_calls, remote.sizes) == (21, (2, 2, 3, 4, 4))
    spots.assert_found(result.objects)
    foveal.explore(pixels, detector=remote, looks=7, batch=5, policy="raster")
    assert remote.sizes[5:] == (5, 2)
    packed = foveal.explore(pixels, detector=remote, looks=8, batch=3)
    assert packed.detector_calls == 8 and max(remote.sizes[7:]) == 3
    spots.assert_found(packed.objects)


def test_a_detector_cannot_change_the_callers_image():
    def scribbling(view):
        found = spots.find(view)
        view[:] = 0
        return found

    pixels = spots.picture((640, 640), spots.SQUARES[:1], ["red"])
    before = pixels.copy()
    foveal.explore(pixels, detector=scribbling, looks=3)
    np.testing.assert_array_equal(pixels, before)


@pytest.mark.parametrize(
    "options", [{"looks": 0}, {"policy": "x"}, {"batch": 0}, {"bands": "1,2"}, {"classes": "a="}]
)
def test_wrong_options_are_refused_before_the_detector_is_read(options):
    with pytest.raises(UsageError) as refusal:
        foveal.explore(spots.picture(), detector="absent.onnx", **options)
    assert "absent" not in str(refusal.value)


def test_options_are_not_refused_for_the_size_of_some_other_image():
    options = {"retina": "laplacian:field=40x30", "looks": 2}
    nothing = foveal.Detections([], [], ["person"])
    image = np.zeros((120, 160, 3), np.uint8)
    assert foveal.explore(image, detector=lambda _: nothing, **options).detector_calls == 2
