import numpy as np
import pytest
from worlds import UHD, World, scattered

from foveal import Explorer
from foveal.errors import UsageError
from foveal.policies.stopping import SURE, Stopping


@pytest.mark.parametrize("looks", [1, 7, 60])
def test_a_budget_is_spent_to_the_last_call(looks):
    run = scattered(3, 50).explore(looks=looks)
    assert (run.detector_calls, run.stopped) == (looks, "budget")


def test_looking_everywhere_finds_small_objects_beside_large_ones():
    small = scattered(5, 22, cues=False)
    world = World([*small.xyxy, [3000, 100, 3400, 500]], cues=False)
    run = world.explore(recall=1)
    assert world.matches(run.objects)
    assert (run.stopped, run.seen_sharply, run.expected_missed) == ("covered", 1, 0)


def test_a_higher_recall_looks_longer_and_keeps_its_word():
    worlds = [scattered(30, 36, seed) for seed in range(3)]
    calls = []
    for recall in (0.5, 0.9, 1):
        runs = [world.explore(recall=recall, min_confidence=0.5) for world in worlds]
        assert np.mean([len(run.objects) for run in runs]) >= 30 * (recall - 0.1)
        calls.append(sum(run.detector_calls for run in runs))
    assert calls[0] < calls[1] < calls[2]


def test_first_stops_at_a_sure_object_of_the_wanted_class():
    world = World([[200, 200, 900, 700], [3000, 1500, 3050, 1550]], [1, 0])
    run = world.explore(first=True, classes="person")
    assert (run.stopped, run.objects.labels) == ("first", ["person"])
    assert run.objects.confidence[0] >= SURE
    assert run.detector_calls <= 3


def test_first_looks_everywhere_before_it_gives_up():
    assert World([], size=(1500, 1000)).explore(first=True).stopped == "covered"


def test_no_look_starts_that_would_end_past_the_deadline():
    clock = [100.0]
    explorer, world = Explorer(UHD, seconds=3.5, clock=lambda: clock[0]), scattered(9, 40)
    while gaze := explorer.ask():
        clock[0] += 1
        explorer.tell(gaze, world.see(gaze))
    assert (len(explorer.looks), explorer.stopped) == (3, "deadline")


def test_expected_missed_falls_as_the_scene_is_seen():
    world = scattered(40, 50)
    early, late = world.explore(looks=2), world.explore(looks=40)
    assert early.expected_missed > 10 > 3 > late.expected_missed
    assert early.seen_sharply < 0.1 < late.seen_sharply


@pytest.mark.parametrize(
    "rule",
    [{"looks": 0}, {"looks": 2.5}, {"recall": 0}, {"recall": 90}, {"seconds": float("nan")}],
)
def test_a_rule_that_cannot_be_met_is_refused(rule):
    with pytest.raises(UsageError, match=next(iter(rule))):
        Stopping(**rule)
