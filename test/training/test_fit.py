import itertools

import pytest
import torch

from nav_wam_ros.training import fit as module
from nav_wam_ros.training.fit import fit


def run(state_file, stop_at=None):
    torch.manual_seed(0)
    line, steps = torch.nn.Linear(3, 1), []

    def losses(step):
        if step == stop_at:
            raise KeyboardInterrupt
        steps.append(step)
        x = torch.randn(32, 3)
        return {"error": (line(x)[:, 0] - x @ torch.tensor([1.0, -2.0, 0.5])).square().mean()}

    fit([(line, 0.1)], losses, 200, state_file, seed=3)
    return line.weight.detach()[0], steps


def test_an_interrupted_run_ends_exactly_as_a_whole_one(tmp_path, monkeypatch):
    whole, _ = run(tmp_path / "whole.pt")
    assert whole.tolist() == pytest.approx([1.0, -2.0, 0.5], abs=0.05)

    monkeypatch.setattr(module.time, "monotonic", itertools.count(step=10).__next__)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken.pt", stop_at=120)
    resumed, steps = run(tmp_path / "broken.pt")
    assert 100 < steps[0] <= 120
    assert torch.equal(resumed, whole)

    again, steps = run(tmp_path / "broken.pt")
    assert torch.equal(again, whole)
    assert steps == []
