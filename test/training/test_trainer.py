import itertools

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.training import trainer as module
from nav_wam_ros.training.catalogue import Entry, split
from nav_wam_ros.training.recipe import Recipe
from nav_wam_ros.training.team import Team
from nav_wam_ros.training.trainer import Trainer


def run(folder, stop_at=None, **recipe):
    torch.manual_seed(0)
    line, steps = torch.nn.Linear(3, 1), []

    def prepare(step):
        if step == stop_at:
            raise KeyboardInterrupt
        steps.append(step)

    def losses():
        x = torch.randn(32, 3)
        return {"error": (line(x)[:, 0] - x @ torch.tensor([1.0, -2.0, 0.5])).square().mean()}

    trainer = Trainer(folder, Recipe(seed=3, **recipe), Team("cpu"))
    trainer.economise([line])
    trainer.fit("line", [(line, 0.1)], losses, 200, prepare)
    return line.weight.detach()[0], steps


def test_an_interrupted_run_ends_exactly_as_a_whole_one(tmp_path, monkeypatch):
    whole, _ = run(tmp_path / "whole")
    assert whole.tolist() == pytest.approx([1.0, -2.0, 0.5], abs=0.05)

    monkeypatch.setattr(module, "_SAVE_SHARE", 1.0)
    monkeypatch.setattr(module, "monotonic", itertools.count(step=4).__next__)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", stop_at=120)
    resumed, steps = run(tmp_path / "broken")
    assert 100 < steps[0] <= 120
    assert torch.equal(resumed, whole)
    logged = EventAccumulator(str(tmp_path / "broken/tensorboard/line")).Reload()
    assert [event.step for event in logged.Scalars("line/error")] == list(range(200))

    again, steps = run(tmp_path / "broken")
    assert torch.equal(again, whole)
    assert steps == []


def test_checkpointing_changes_nothing_and_accumulation_does(tmp_path):
    plain, _ = run(tmp_path / "plain")
    assert torch.equal(run(tmp_path / "again", checkpointing=True)[0], plain)
    assert not torch.equal(run(tmp_path / "more", batch_size=8)[0], plain)
    with pytest.raises(NavWamError, match=r"multiple of micro_batch \(4\)"):
        Recipe(batch_size=6)


def test_a_table_gives_the_rows_that_its_parts_were_made_of(tmp_path):
    rng = np.random.default_rng(0)
    parts = [{"a": rng.random((n, 2, 3)), "b": rng.integers(9, size=n)} for n in (3, 0, 1, 7)]
    parts.insert(2, {})
    trainer = Trainer(tmp_path, Recipe(), Team("cpu"))
    trainer.table("rows", parts, dict)

    table = trainer.table("rows", parts, pytest.fail)

    rows = torch.from_numpy(rng.integers(11, size=(5, 4)))
    for name, found in zip("ab", table.read(rows, "a", "b"), strict=True):
        whole = np.concatenate([part[name] for part in parts if part])
        np.testing.assert_array_equal(found, whole[rows])
        np.testing.assert_array_equal(table.column(name), whole)
    assert table.parts(torch.tensor([2, 3, 4])) == [0, 3, 4]


def entries(routes, clips, simulated):
    names = (f"{simulated}{route}" for route in range(routes) for _ in range(clips))
    return [Entry(index, name, 9, "", 1.0, simulated, True) for index, name in enumerate(names)]


@pytest.mark.parametrize("routes", [2, 3, 5, 14, 64, 300])
def test_no_route_is_in_both_splits_and_each_kind_is_held_out(routes):
    clips, held = split(entries(routes, 3, True) + entries(routes, 2, False))
    assert not {one.route for one in clips} & {one.route for one in held}
    assert {one.is_simulated for one in held} == {True, False}
    assert len(clips) + len(held) == 5 * routes
    assert len(clips) >= len(held) >= 5 * routes / 16


def test_a_single_route_gives_up_its_end_and_a_single_clip_is_too_little():
    route = entries(1, 10, False)
    assert split(route) == (route[:8], route[8:])
    with pytest.raises(NavWamError, match="two clips"):
        split(route[:1])
