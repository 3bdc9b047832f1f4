import math
import re

import numpy as np
import pytest

from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.plan import MAX_INSTRUCTION_LENGTH, TURNS
from nav_wam_ros.evaluation.place import PlaceOptions
from nav_wam_ros.sim.directions import _PHRASES, NAMES, names, phrases
from nav_wam_ros.sim.instruction import LENGTHS, SLACK, instruction_episode
from nav_wam_ros.sim.landmarks import landmarks_of
from nav_wam_ros.sim.routes import arc_lengths
from nav_wam_ros.training.sentences import random_sentence
from nav_wam_ros.training.vocabulary import train_names


@pytest.mark.parametrize("seed", range(4))
def test_the_words_name_each_landmark_in_order_and_each_turn_leads_to_its_own(seed):
    episode = instruction_episode(seed, "test")
    assert len(episode.stages) == 2 + seed % 2
    assert LENGTHS[0] <= arc_lengths(episode.way)[-1] <= LENGTHS[1]
    assert len(episode.instruction) <= MAX_INSTRUCTION_LENGTH
    marks, pose, read = {one.index: one for one in landmarks_of(episode.world)}, episode.start, 0
    for stage in episode.stages:
        read = episode.instruction.index(f"the {stage.leg.landmark}", read) + 1
        x, y = np.subtract(marks[stage.index].centre, pose[:2])
        if stage.leg.turn:
            assert abs(wrap_angle(math.atan2(y, x) - pose[2] - TURNS[stage.leg.turn])) <= SLACK
        pose = stage.end


def test_no_phrase_of_the_test_split_is_trained_on():
    for name in _PHRASES:
        assert not {*phrases(name, "train")} & {*phrases(name, "test")}
    rng = np.random.default_rng(0)
    trained = "\n".join(random_sentence(rng).text for _ in range(3000))
    for name in ("to", "through", "stop", "side", "around", "straight"):
        for phrase in phrases(name, "test"):
            start = phrase.partition("*")[0].replace("%", "left")
            assert not re.search(rf"(^|[,.;] |and |then ){start}", trained, re.MULTILINE), phrase
    for name in ("at side", "at around", "at straight", "and"):
        assert not any(one.replace("%", "left") in trained for one in phrases(name, "test"))
    assert not any(names(kind, "test")[-1] in train_names(kind) for kind in NAMES)


def test_the_expert_arrives():
    record = PlaceOptions(task="instruction", driver="expert").play(1, "expert", None)
    assert record.success and record.spl > 0.7
