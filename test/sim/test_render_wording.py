"""Instructions are true of their person, and of nobody else."""

import re

import numpy as np

from nav_wam_ros.sim.render.outfits import alike, dress_people, random_cut
from nav_wam_ros.sim.render.wording import TEMPLATES, describe

COLOUR = re.compile(
    r"\b(light blue|black|white|grey|navy|blue|red|green|yellow"
    r"|orange|pink|purple|brown|beige) (\S+)"
)
SLOTS = dict.fromkeys(("trousers", "pants", "shorts", "skirt"), ("bottom",))
SLOTS |= {"dress": ("top", "bottom"), "hat": ("hat",), "backpack": ("backpack",)}


def crowds(split, count=400):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        outfits = dress_people(rng, [random_cut(rng) for _ in range(1 + seed % 6)])
        yield outfits, describe(rng, outfits, split)


def fits(outfit, instruction, same):
    return all(
        same(getattr(outfit, slot), colour)
        for colour, garment in COLOUR.findall(instruction)
        for slot in SLOTS.get(garment, ("top",))
    )


def test_the_words_fit_the_first_person_alone():
    for (target, *others), instruction in crowds("train"):
        assert COLOUR.search(instruction)
        assert fits(target, instruction, lambda worn, named: worn == named)
        assert not any(fits(other, instruction, alike) for other in others)
        wrong = {"man": {"woman", "lady"}, "woman": {"man", "guy"}}[target.cut.sex]
        assert not wrong & set(instruction.split())


def test_somebody_shares_a_colour():
    for (target, *others), _ in crowds("train"):
        if any(other.cut.top != "dress" for other in others):
            assert any(o.top == target.top or o.bottom == target.bottom for o in others)


def test_no_test_wording_fits_a_training_template():
    training = [
        re.compile(re.sub(r"{\w+_clothes}", ".+", template.replace("{who}", r"\w+")))
        for template in TEMPLATES["train"]
    ]
    for split in ("train", "test"):
        for _, instruction in crowds(split, 100):
            assert any(form.fullmatch(instruction) for form in training) == (split == "train")
