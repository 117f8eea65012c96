"""No file is lost, and none is left that contradicts a result."""

import csv
import json
import os
import pickle
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
import spots

import foveal
from foveal.errors import InputError, UsageError

EVERY = "picture,html,animation,csv,coco,yolo"
ALONE = ["a.png.foveal.jpg", "a.png.html", "a.png.foveal.gif", "a.png.csv", "a.png.coco.json"]
LABELS = "foveal.yolo/labels/a.txt"


@pytest.fixture(autouse=True)
def image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return spots.save(Path("in/a.png"))


def run(inputs="in/a.png", formats="json", **options):
    """Gives the errors."""
    options = {"detector": spots.find, "looks": 1} | options
    return [x.error for x in foveal.explore_many(inputs, formats=formats, **options) if x.error]


def explore(image="in/a.png", **options):
    return foveal.explore(image, detector=spots.find, looks=1, **options)


def files():
    """What the user sees in the output folder."""
    paths = (path for path in Path("out").rglob("*") if ".foveal" not in path.parts)
    return {p.relative_to("out").as_posix(): p.read_bytes() for p in paths if p.is_file()}


def backups():
    return {path.name: path.read_bytes() for path in Path("out/.foveal/backups").iterdir()}


def edit(path, change):
    stored = json.loads(Path(path).read_text())
    change(stored)
    Path(path).write_text(json.dumps(stored))


def test_another_images_result_is_kept():
    spots.save(Path("day2/a.png"), 20)
    spots.save(Path("day2/b.png"))
    run("in", "picture")
    before = files()
    (error,) = run("day2", "picture")
    assert "another image" in error and "a.png.json" in error
    with pytest.raises(InputError, match="another image"):
        explore("day2/a.png").save("out")
    assert files().items() > before.items() and "b.png.json" in files()


@pytest.mark.parametrize("formats", ["json", "picture", "csv", "yolo"])
def test_another_arrays_files_are_kept(formats):
    explore(spots.picture()).save("out", formats)
    explore(spots.picture(), classes="red").save("out", formats)
    before, other = files(), explore(spots.picture(squares=spots.SQUARES + 1))
    with pytest.raises(InputError, match="another image"):
        other.save("out", formats)
    assert files().items() >= {(k, v) for k, v in before.items() if "classes" not in k}


def test_a_pickled_result_still_knows_its_image():
    explore(spots.picture()).save("out")
    other = pickle.loads(pickle.dumps(explore(spots.picture(squares=spots.SQUARES + 1))))
    with pytest.raises(InputError, match="another image"):
        other.save("out")


def test_images_of_one_stem_dont_share_labels():
    run(formats="yolo")
    before = files()[LABELS]
    (error,) = run(spots.save(Path("day2/a.jpg"), 20), "yolo")
    assert "another image" in error and files()[LABELS] == before


def test_a_moved_image_is_the_same_and_a_changed_ones_result_is_backed_up():
    run(formats="picture")
    Path("in").rename("moved")
    assert not run("moved/a.png", "picture", classes="red")
    before = files()["a.png.json"]
    spots.save(Path("moved/a.png"), 20)
    assert not run("moved/a.png", "picture")
    spots.assert_found(foveal.Result.load("out/a.png.json").objects, spots.SQUARES + 20)
    assert backups() == {"a.png.json.1": before}


@pytest.mark.parametrize(
    "make",
    [
        lambda _: '{"title": "café"}'.encode("cp1252"),
        lambda _: '{"title": "a"}'.encode("utf-16"),
        lambda _: b'{"a": 1}\n{"a": 2}\n',
        lambda _: b'{"format": "jpeg", "iso": 100}',
        lambda _: b'{"format": 1, "image": "a.png"}',
        lambda _: b'{"notes": "cut sho',
        lambda _: b"notes",
        lambda ours: ours + ours,
        lambda ours: ours.replace(b'"format": 1', b'"format": 2'),
        lambda ours: ours.replace(b'"label": "red"', b'"label": "buoy"'),
        lambda ours: ours.replace(b'"label": "red"', b'"label": red'),
        lambda ours: ours.replace(b'"width"', b'"note": "checked", "width"'),
    ],
)
def test_a_users_json_is_kept(make):
    run()
    Path("out/a.png.json").write_bytes(content := make(files()["a.png.json"]))
    (error,) = run(classes="red")
    assert "a.png.json is in the way" in error
    with pytest.raises(InputError, match="in the way"):
        explore(classes="red").save("out")
    assert files() == {"a.png.json": content}


@pytest.mark.parametrize("name", [*ALONE, "a.png.coco.index.json", LABELS])
def test_a_users_file_of_any_format_is_kept(name):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text("[]")
    (error,) = run(formats=EVERY)
    assert f"{name} is in the way" in error
    assert files()[name] == b"[]" and files().keys() > set(ALONE)


@pytest.mark.parametrize("inputs", ["in/a.png", "in"])
def test_edited_files_outlast_every_run(inputs):
    run(inputs, EVERY)
    for name in files().keys() - {"a.png.json"}:
        with Path("out", name).open("ab") as file:
            file.write(b"\n")
    edited = {name: content for name, content in files().items() if name != "a.png.json"}
    run(inputs, EVERY)
    assert run(inputs, EVERY, classes="blue")
    run(inputs, classes="red")
    assert files().items() > edited.items()


def test_corrected_labels_keep_their_rows_and_their_numbers():
    spots.save(Path("in/b.png"), 10)
    run("in", "yolo")
    Path("out", LABELS).write_text("1 0.5 0.5 0.1 0.1\n")
    assert not run("in", "yolo")
    (error,) = run("in", "yolo", classes="blue")
    assert "a.txt is in the way: it was edited" in error
    assert files()[LABELS] == b"1 0.5 0.5 0.1 0.1\n"
    assert files()["foveal.yolo/classes.txt"] == b"red\nblue\n"
    assert files()["foveal.yolo/labels/b.txt"].split()[::5] == [b"1"]


def test_a_class_that_the_user_renamed_stays_so():
    run(formats="yolo")
    Path("out/foveal.yolo/classes.txt").write_text("buoy\nblue\n")
    before = files()
    assert not run(formats="yolo") and files() == before
    for _ in range(2):
        assert not run(formats="yolo", classes="x=red")
        assert files()["foveal.yolo/classes.txt"] == b"buoy\nblue\nx\n"


@pytest.mark.parametrize("inputs", ["in/a.png", "in"])
@pytest.mark.parametrize("deleted", [False, True])
def test_nothing_outdated_stays_beside_a_new_result(inputs, deleted):
    assert not run(inputs, EVERY)
    if deleted:
        Path("out/a.png.json").unlink()
    explore(classes="red").save("out", "json")
    assert files().keys() == {"a.png.json", "foveal.yolo/classes.txt"}


def test_what_still_holds_stays():
    run("in", "csv,picture")
    before = files()
    for classes in ("red", "blue"):
        run(spots.save(Path("b.png")), classes=classes)
    run("in", detector=spots.find, seed=0)
    foveal.Result.load("out/a.png.json").save("out")
    assert files().items() > before.items()


def test_a_folder_of_the_first_release_is_renewed_and_nothing_is_lost():
    spots.save(Path("in/b.png"), 10)
    run("in", EVERY)
    for receipts in list(Path("out").rglob(".foveal")):
        shutil.rmtree(receipts)
    for path in Path("out").glob("?.png.json"):
        edit(path, lambda x: [x.pop(key) for key in ("version", "image_id", "checksum")])
    Path("out", LABELS).write_text("corrected")
    before = files()
    (error,) = run("in", EVERY, classes="red")
    assert "a.txt is in the way" in error
    assert files().keys() == before.keys() and files()[LABELS] == b"corrected"
    assert len(files()["foveal.yolo/labels/b.txt"].splitlines()) == 2
    assert backups() == {f"{k}.1": v for k, v in before.items() if "yolo" not in k}


def test_an_empty_table_of_the_first_release_is_renewed():
    Path("out").mkdir()
    Path("out/foveal.coco.json").write_bytes(b"[\n]\n")
    assert not run("in", "coco")
    assert len(json.loads(files()["foveal.coco.json"])) == 3


def test_a_run_with_other_options_is_refused_while_one_is_at_work():
    spots.save(Path("in/b.png"), 10)
    first = foveal.batch.Batch("in", detector=spots.find, looks=1, classes="red", formats="csv")
    outcomes = first.run()
    next(outcomes)
    with pytest.raises(UsageError, match="Another run"):
        run("in", "csv", classes="blue")
    assert not run("in", "csv", classes="red")
    assert not run(spots.save(Path("c.png")), classes="blue")
    assert not any(outcome.error for outcome in outcomes)
    assert files()["foveal.csv"].count(b'"red"') == 4 and b"blue" not in files()["foveal.csv"]
    assert not run("in", "csv", classes="blue")


def test_no_table_is_made_from_a_result_that_was_replaced_meanwhile():
    spots.save(Path("in/b.png"), 10)
    outcomes = foveal.batch.Batch("in", detector=spots.find, looks=1, formats="csv").run()
    next(outcomes)
    explore(classes="blue").save("out", "json")
    assert "a.png.json was changed during this run" in list(outcomes)[-1].error
    assert "foveal.csv" not in files()


@pytest.mark.parametrize("name", ["a\nb", "a\r\nb", "a\u2028b", "a\x0cb", "caf\udce9"])
def test_any_class_name_takes_one_line(name):
    explore(classes={name: "red", "a b": "blue"}).save("out", "json,yolo,csv,coco,picture")
    names = files()["foveal.yolo/classes.txt"].decode().splitlines()
    assert names == [name.encode("unicode_escape").decode(), "a b"]
    assert sorted(files()[LABELS].split()[::5]) == [b"0", b"0", b"1"]


@pytest.mark.skipif(os.name != "posix", reason="only there are names bytes")
@pytest.mark.parametrize("inputs", ["caf\udce9", "caf\udce9/\udce9t\udce9.png"])
def test_a_latin_1_name_gets_every_format(inputs):
    name = spots.save(Path("caf\udce9/\udce9t\udce9.png")).name
    assert not run(inputs, EVERY)
    before = files()
    assert {f"{name}.html", f"{name}.foveal.gif", "foveal.yolo/labels/\udce9t\udce9.txt"} < {
        *before
    }
    (table,) = (content for name, content in before.items() if name.endswith(".csv"))
    assert len(list(csv.reader(table.decode().splitlines()))) == 4
    assert foveal.Result.load(f"out/{name}.json").image == name
    assert not run(inputs, EVERY) and files() == before


@contextmanager
def room_for(size):
    """As on a disk that fills, the write that passes this many bytes of a file is cut short."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    ("formats", "name"),
    [("json", "a.png.json"), ("yolo", LABELS), *zip(EVERY.split(","), ALONE, strict=False)],
)
def test_a_file_that_doesnt_fit_is_named_and_not_left_in_part(formats, name):
    result = explore()
    result.save("whole", formats)
    with room_for(Path("whole", name).stat().st_size - 1), pytest.raises(OSError) as failure:
        result.save("out", formats)
    assert Path("out") in Path(failure.value.filename).parents
    assert name not in files()


def test_a_batch_names_each_file_that_doesnt_fit():
    with room_for(5000):
        errors = run(formats="picture,html")
    assert errors == ["out/a.png.foveal.jpg: File too large. out/a.png.html: File too large."]
