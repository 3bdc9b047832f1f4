"""What the shipped follower makes of words."""

import pytest
import torch

from nav_wam_ros.core.errors import InstructionError
from nav_wam_ros.policies.checkpoint import load_checkpoint
from nav_wam_ros.policies.language import LanguageModel
from nav_wam_ros.policies.locate import locate_model
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.sim.instruction import instruction_episode


@pytest.fixture(scope="module")
def read():
    network = load_checkpoint(locate_model("unitrack-edge"), UniTrackConfig, UniTrackNetwork)
    config = network.config
    language = LanguageModel(config.language, config.language_layers, Runtime.choose("cpu"))
    return torch.no_grad()(lambda words: network.reader.legs(language, words))


@pytest.mark.parametrize(
    ("words", "legs"),
    [
        ("go through the door, turn left and stop at the red sofa", "door: red sofa:left"),
        (
            "  Go through the DOOR,\u00a0turn left and\nstop at the red sofa. ",
            "door: red sofa:left",
        ),
        ("Walk past the plant and wait by the fridge on your right", "plant: fridge:right"),
        ("head for the bench, then take a left to the lamp post", "bench: lamp post:left"),
        ("leave the room and turn right, stop next to the shelf", "doorway: shelf:right"),
        ("stop at the sofa after passing the plant", "plant: sofa:"),
        ("Could you please drive to the blue chair behind you?", "blue chair:around"),
        ("go to the table and turn right", "table: :right"),
    ],
)
def test_directions_become_legs(read, words, legs):
    assert " ".join(f"{name}:{turn or ''}" for name, turn in read(words)) == legs


def test_the_demos_own_directions_are_read_as_they_are_meant(read):
    episode = instruction_episode(0, "test")
    assert read(episode.instruction) == [stage.leg for stage in episode.stages]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("follow the man next to the sofa", "describes a person"),
        ("drive 3 metres", "must end at a landmark"),
        ("don't go to the sofa", "must end at a landmark"),
        ("take the second door on the left", "cannot be counted"),
    ],
)
def test_what_cannot_be_obeyed_is_refused(read, words, cause):
    with pytest.raises(InstructionError, match=cause):
        read(words)
