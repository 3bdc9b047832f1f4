"""Teach the depth head and the layout head, on surveys."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.policies.uninav.depth import MAX_DEPTH, Depth
from nav_wam_ros.policies.uninav.eye import EyeHeads
from nav_wam_ros.policies.uninav.layout import Layout
from nav_wam_ros.training.trainer import Losses, Trainer
from nav_wam_ros.training.uninav.shots import Panorama, Shot
from nav_wam_ros.training.uninav.survey import Survey

_BATCH = 12


def thinned(features: Tensor, head: torch.nn.Module) -> Tensor:
    """`features` for `head`. In training some channels drop out, lest it lean on the simulator."""
    features = features.to(next(head.parameters()).device).float()
    return features * F.dropout(features.new_ones(features.shape[-1]), 0.05, head.training)


def see_depth(heads: EyeHeads, shots: list[Panorama]) -> tuple[Depth, Tensor]:
    """Their depth and the scene head's log ranges."""
    features = thinned(torch.stack([shot.features for shot in shots]), heads.depth)
    heights = torch.stack([shot.eye[2] for shot in shots]).to(features)
    with torch.no_grad():
        scene = heads.see_scene(features, heights)
    return heads.depth(features, scene, heights), scene.log_range


def see_layout(heads: EyeHeads, shots: list[Shot]) -> Layout:
    """The layouts of photos of one shape."""
    features = thinned(torch.stack([shot.features.flatten(0, 1) for shot in shots]), heads.layout)
    layout: Layout = heads.layout(features, shots[0].places.to(features)[None])
    return layout


def _distance_losses(log_distance: Tensor, expected: Tensor, offsets: Tensor) -> Losses:
    truth = offsets[..., :2].norm(dim=-1).clamp(0.2, MAX_DEPTH).log().to(expected)
    known = truth.isfinite()
    error, expected = (log_distance[known] - truth[known]).abs(), expected[known]
    doubt = error.detach() / expected + expected.log()
    return {"distance": 5 * error.mean(), "doubt": 0.2 * doubt.mean()}


def depth_losses(heads: EyeHeads, shots: list[Panorama]) -> Losses:
    """The depth head's, over every cell that is not black."""
    depth, _ = see_depth(heads, shots)
    return _distance_losses(*depth, torch.stack([shot.points - shot.eye for shot in shots]))


def layout_losses(heads: EyeHeads, shots: list[Shot]) -> Losses:
    """The layout head's, on photos of one shape."""
    layout = see_layout(heads, shots)
    offsets = torch.stack([shot.patch_points - shot.eye for shot in shots])
    cameras = torch.stack([shot.camera for shot in shots]).to(layout.camera)
    height, pitch, focal = (layout.camera - cameras).abs().mean(0)
    camera = {"height": height, "pitch": 4 * pitch, "focal": 2 * focal}
    return _distance_losses(layout.log_distance, layout.error, offsets) | camera


def train_depth(heads: EyeHeads, surveys: list[Survey], steps: int, trainer: Trainer) -> None:
    """Train the depth head on what the trained scene head makes of random panoramas."""
    shots = [shot for survey in surveys for shot in survey.panoramas]

    def losses() -> Losses:
        return depth_losses(heads, [shots[i] for i in torch.randint(len(shots), (_BATCH,))])

    trainer.fit("depth", [(heads.depth, 2e-3)], losses, steps)


def train_layout(heads: EyeHeads, surveys: list[Survey], steps: int, trainer: Trainer) -> None:
    """Train the layout head on random photos."""
    shots = [shot for survey in surveys for shot in survey.photos]
    shapes = {shot.features.shape for shot in shots}
    groups = {shape: [shot for shot in shots if shot.features.shape == shape] for shape in shapes}

    def losses() -> Losses:
        group = groups[shots[torch.randint(len(shots), ())].features.shape]
        return layout_losses(heads, [group[i] for i in torch.randint(len(group), (_BATCH,))])

    trainer.fit("layout", [(heads.layout, 1.2e-3)], losses, steps)
