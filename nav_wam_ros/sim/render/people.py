"""The people of one look."""

from dataclasses import dataclass, replace

import numpy as np

from nav_wam_ros.sim.render.assets import Assets
from nav_wam_ros.sim.render.avatars import Avatar, load_avatar
from nav_wam_ros.sim.render.body import built_in_figure
from nav_wam_ros.sim.render.figure import Figure
from nav_wam_ros.sim.render.gait import Gait
from nav_wam_ros.sim.render.mesh import Mesh
from nav_wam_ros.sim.render.outfits import Cut, Outfit, dress_people, random_cut
from nav_wam_ros.sim.render.paint import Rng, pick
from nav_wam_ros.sim.world import PersonState

_AVATAR_SHARE = 0.7
_STATURE = {"man": (1.66, 1.92), "woman": (1.54, 1.78), None: (1.55, 1.9)}


@dataclass(frozen=True)
class Person:
    """Someone's looks and way of walking."""

    outfit: Outfit
    figure: Figure
    gait: Gait

    def mesh(self, state: PersonState) -> Mesh:
        """Their body in the world frame, with the lower foot on the floor."""
        mesh, _ = self.figure.posed(self.gait.turns(state.speed, state.walked))
        return mesh.placed(state.x, state.y, -mesh.vertices[:, 2].min(), state.yaw)


def _resized(rng: Rng, figure: Figure, outfit: Outfit) -> Figure:
    mesh, girth = figure.body.mesh, rng.uniform(0.92, 1.1)
    scale = rng.uniform(*_STATURE[outfit.cut.sex]) / mesh.vertices[:, 2].max()
    scales = scale * np.array([girth, girth, 1])
    body = replace(figure.body, mesh=replace(mesh, vertices=mesh.vertices * scales))
    return Figure(body, figure.joints * scales)


def make_people(rng: Rng, count: int, assets: Assets) -> list[Person]:
    """`count` people, of whom the first can be told from the rest by their clothes."""
    avatars: list[Avatar | None] = []
    cuts: list[Cut] = []
    while len(cuts) < count:
        from_file = assets.avatars and rng.random() < _AVATAR_SHARE
        avatar = load_avatar(pick(rng, assets.avatars)) if from_file else None
        cut = avatar.random_cut(rng) if avatar else random_cut(rng)
        # The second wears separates, so that somebody can share just one colour with the first.
        if len(cuts) != 1 or cut.top != "dress":
            avatars.append(avatar)
            cuts.append(cut)
    people = []
    for avatar, outfit in zip(avatars, dress_people(rng, cuts), strict=True):
        figure = avatar.dressed(rng, outfit) if avatar else built_in_figure(rng, outfit)
        people.append(Person(outfit, _resized(rng, figure, outfit), Gait(rng)))
    return people
