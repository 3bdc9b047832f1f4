"""Teach the matcher and the judge, on surveys."""

import math
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.policies.encoder import PATCH_DEGREES, BandConfig
from nav_wam_ros.policies.scene import CELLS
from nav_wam_ros.policies.uninav.eye import EyeHeads
from nav_wam_ros.policies.uninav.judge import REACH, Shape, Surroundings
from nav_wam_ros.policies.uninav.matcher import SPLIT, Queries
from nav_wam_ros.training.trainer import Losses, Trainer
from nav_wam_ros.training.uninav.geometry import see_depth, see_layout, thinned
from nav_wam_ros.training.uninav.shots import Panorama, Shot
from nav_wam_ros.training.uninav.survey import Survey

_QUERIES = 48
"""Patches of a shot that are looked for in one step."""

_TRUE, _NEAR, _ANYWHERE = 8, 100, 400
_TRUE_SPREAD, _NEAR_SPREAD = torch.tensor([0.12, 0.12, 0.07]), torch.tensor([1.0, 1.0, 0.4])
_PAIRS = 5
"""Pairs of a survey that are judged in one step."""


def _targets(points: Tensor, view: Panorama, config: BandConfig) -> tuple[Tensor, Tensor, Tensor]:
    """The four spots round each of `points`, their shares, and whether the point is in view."""
    x, y, z = (points - view.eye).nan_to_num().unbind(-1)
    rows, columns = (SPLIT * size for size in view.features.shape[:2])
    across = (math.pi - torch.atan2(y, x) + view.yaw) / math.tau % 1 * columns - 0.5
    down = (config.top - torch.atan2(z, x.hypot(y)).rad2deg()) / PATCH_DEGREES * SPLIT - 0.5
    where = torch.stack([down, across], dim=-1)[:, None]
    corners = torch.tensor([[0, 0], [0, 1], [1, 0], [1, 1]])

    def around(places: Tensor, scale: int) -> Tensor:
        row, column = (places.floor().long() + corners).unbind(-1)
        return row.clamp(0, rows * scale - 1) * columns * scale + column % (columns * scale)

    scale = CELLS // SPLIT
    there = view.points.flatten(0, 1)[around((where + 0.5) * scale - 0.5, scale)]
    gaps = (there - points[:, None]).norm(dim=-1).nan_to_num(math.inf).amin(1)
    shown = (gaps < 0.1 + 0.1 * x.hypot(y)) & (down > -0.5) & (down < rows - 0.5)
    return around(where, 1), (1 - (where.floor() + corners - where).abs()).prod(-1), shown


def _candidates(truth: Tensor) -> tuple[Tensor, Tensor]:
    """Poses, the true ones first, and the log weights that make a fair draw of the others."""
    distance, bearing, yaw = torch.rand(3, _ANYWHERE) * torch.tensor(
        [[REACH], [math.tau], [math.tau]]
    )
    anywhere = torch.stack([distance * bearing.cos(), distance * bearing.sin(), yaw], dim=-1)
    spreads = torch.cat([_TRUE_SPREAD.expand(_TRUE, 3), _NEAR_SPREAD.expand(_NEAR, 3)])
    poses = torch.cat([truth + torch.randn_like(spreads) * spreads, anywhere])
    gaps = poses - truth
    gaps[:, 2] = (gaps[:, 2] + math.pi) % math.tau - math.pi
    fair = 1 / (REACH * math.tau**2 * poses[:, :2].norm(dim=-1).clamp(min=0.3))
    drawn = _ANYWHERE * fair
    for count, spread in ((_TRUE, _TRUE_SPREAD), (_NEAR, _NEAR_SPREAD)):
        density = torch.distributions.Normal(0, spread).log_prob(gaps).sum(-1).exp()
        drawn = drawn + count * density
    return poses, (fair / drawn).log()


class Lessons:
    """The losses of the matcher and the judge. The other heads must have been trained."""

    def __init__(self, heads: EyeHeads, config: BandConfig) -> None:
        self._heads, self._config = heads, config
        self._device = next(heads.parameters()).device
        self._shape, self._around = cache(self._see_shape), cache(self._see_around)

    @torch.no_grad()
    def _see_around(self, view: Panorama) -> Surroundings:
        depth, log_range = see_depth(self._heads, [view])
        return Surroundings(depth.log_distance[0], log_range[0], float(view.eye[2]))

    @torch.no_grad()
    def _see_shape(self, shot: Shot) -> Shape:
        if isinstance(shot, Panorama):
            return Shape.of_panorama(self._around(shot), self._config)
        layout = see_layout(self._heads, [shot])
        return Shape(layout.points(shot.places.to(self._device)[None])[0], layout.error[0])

    def __call__(self, surveys: list[Survey]) -> Losses:
        """Look for each survey's shots in its own panoramas, and in one of another survey's."""
        matcher, judge, device = self._heads.matcher, self._heads.judge, self._device
        keys = [[matcher.keys(thinned(v.features, matcher)) for v in s.panoramas] for s in surveys]
        terms: dict[str, list[Tensor]] = {"found": [], "missing": [], "pose": [], "place": []}
        for index, survey in enumerate(surveys):
            shots = [*survey.photos, *survey.panoramas]
            picks = [
                torch.multinomial(shot.patch_points[:, 0].isfinite() + 1e-9, _QUERIES)
                for shot in shots
            ]
            picked = list(zip(shots, picks, strict=True))
            points = torch.cat([shot.patch_points[pick] for shot, pick in picked])
            patches = torch.cat([shot.features.flatten(0, 1)[pick] for shot, pick in picked])
            queries = matcher.queries(thinned(patches, matcher))
            owners = torch.arange(len(shots)).repeat_interleave(_QUERIES)
            each = [
                Queries(*parts) for parts in zip(*(p.split(_QUERIES) for p in queries), strict=True)
            ]

            overlaps = torch.zeros(len(survey.panoramas), len(shots))
            for count, (view, key) in enumerate(zip(survey.panoramas, keys[index], strict=True)):
                spots, shares, shown = _targets(points, view, self._config)
                other = owners != len(survey.photos) + count
                overlaps[count] = (shown & other).view(len(shots), -1).float().mean(1)
                # Most patches are out of view, and a few of those teach as much.
                kept = other & (torch.rand(len(shown)) < torch.where(shown, 0.6, 0.2))
                spots, shares, shown = (part[kept].to(device) for part in (spots, shares, shown))
                logs = matcher(Queries(*(part[kept] for part in queries)), key).log_softmax(-1)
                terms["found"].append(-(logs.gather(1, spots) * shares).sum(-1)[shown])
                terms["missing"].append(-logs[:, -1][~shown])
            strangers = Queries(*(part[::8] for part in queries))
            terms["missing"].append(-matcher(strangers, keys[index - 1][0]).log_softmax(-1)[:, -1])

            truths = torch.stack(
                [torch.stack([v.pose_of(s) for s in shots]) for v in survey.panoramas]
            )
            distances = truths[..., :2].norm(dim=-1)
            # The judge is needed most for far photos, with some of their scene in view.
            worth = (
                torch.where(overlaps > 0.08, 1.0, 0.15)
                * distances.clamp(max=3)
                * (distances < REACH)
            )
            worth[:, len(survey.photos) :] /= 4
            for pair in torch.multinomial(worth.flatten() + 1e-9, _PAIRS).tolist():
                count, shot = divmod(pair, len(shots))
                likenesses = matcher.likenesses(each[shot], keys[index][count])
                shape = Shape(*(part[picks[shot]] for part in self._shape(shots[shot])))
                poses, weights = (part.to(device) for part in _candidates(truths[count, shot]))
                scores = judge(likenesses, shape, self._around(survey.panoramas[count]), poses)
                total = (scores + weights).logsumexp(0)
                # The odds are kept near one in all, so that those of two views can be compared.
                terms["pose"].append((total - scores[:_TRUE].mean() + 0.02 * total**2)[None])
                foreign = matcher.likenesses(each[shot], keys[index - 1][count])
                logits = torch.stack([-judge.familiarity(likenesses), judge.familiarity(foreign)])
                terms["place"].append(2 * F.softplus(logits))
        joined = {name: torch.cat(parts) for name, parts in terms.items()}
        return {name: values.sum() / max(len(values), 1) for name, values in joined.items()}


def train_matching(
    heads: EyeHeads, config: BandConfig, surveys: list[Survey], steps: int, trainer: Trainer
) -> None:
    """Train the matcher and the judge on two surveys a step."""
    lessons = Lessons(heads.eval(), config)

    def losses() -> Losses:
        return lessons([surveys[index] for index in torch.randperm(len(surveys))[:2]])

    trainer.fit("matching", [(heads.matcher, 1.5e-3), (heads.judge, 4e-3)], losses, steps)
