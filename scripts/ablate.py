"""Make the follower's ablations: python scripts/ablate.py OUTPUT DATASET...

Each is the shipped model with one setting changed, and a short policy stage trained on from there.
`unchanged` has that training too. `mean` has the paper's WAC, and drives as the shipped model does.
"""

import sys
from dataclasses import replace
from pathlib import Path

from nav_wam_ros.policies.checkpoint import load_checkpoint, save_checkpoint
from nav_wam_ros.policies.language import LanguageModel
from nav_wam_ros.policies.locate import locate_model
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.training.catalogue import list_clips, split
from nav_wam_ros.training.dagger import replay
from nav_wam_ros.training.features import FeatureCache
from nav_wam_ros.training.perceiving import Perceived
from nav_wam_ros.training.policy import train_policy, validate
from nav_wam_ros.training.recipe import FollowerTuning
from nav_wam_ros.training.team import Team
from nav_wam_ros.training.trainer import Trainer

CHANGES = {
    "mean": {"wac_state": "mean"},
    "unchanged": {},
    "no-azimuth": {"azimuth_embedding": False},
    "no-time": {"time_embedding": False},
    "no-grounding": {"grounding_input": False},
}

output, *datasets = map(Path, sys.argv[1:])
shipped = load_checkpoint(locate_model("unitrack-edge"), UniTrackConfig, UniTrackNetwork)
config, team = shipped.config, Team("cpu")
recipe = FollowerTuning(micro_batch=3, policy_steps=300, replay_episodes=100, wac_pass=0.9)
shared, cache = Trainer(output / "shared", recipe, team), FeatureCache(config, team.runtime.using())
language = LanguageModel(config.language, config.language_layers, team.runtime)
clips, held_out = split(list_clips(datasets))
practised, _ = replay(shipped.action, config, (), recipe, shared)

for name, change in CHANGES.items():
    network, own = UniTrackNetwork(replace(config, **change)).eval(), recipe
    weights = shipped.state_dict()
    if name == "mean":
        weights = {key: value for key, value in weights.items() if not key.startswith("wac.")}
        own = replace(recipe, learning_rate=0.0, action_learning_rate=0.0, wac_learning_rate=2e-3)
    network.load_state_dict(weights, strict=name != "mean")
    data = Perceived("perceiving", network, cache, clips, shared, 0.0)
    train_policy(network, language, data, practised, own, Trainer(output / name, own, team))
    checks = Perceived("held-out", network, cache, held_out, shared, 0.0)
    thresholds, figures = validate(network, language, checks, recipe.wac_pass, 12)
    if name == "mean":
        # The paper has one threshold for all ticks.
        network.config = replace(network.config, wac_thresholds=thresholds[:1] * len(thresholds))
    save_checkpoint(network, output / name)
    print(name, figures)
