"""Time the follower's tracking beside the usual way: DETR's boxes, and SigLIP on a crop of each."""

from typing import Any

import numpy as np
import torch
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import Task
from nav_wam_ros.core.projection import Pixels, shrink
from nav_wam_ros.policies import load_policy
from nav_wam_ros.policies.backbones import IMAGENET_MEAN, IMAGENET_STD, Siglip
from nav_wam_ros.policies.locate import pretrained
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.speed.footage import film_walk
from nav_wam_ros.speed.timing import Row, Stopwatch, row

_DETR = "facebook/detr-resnet-50"
_SIZE = (1333, 666)
"""What DETR's own processor makes of a panorama."""
_CROP, _SURE, _EVERY = 224, 0.7, 5


def _load_detr() -> Any:
    """Its ResNet is stored for timm. That of transformers is the same, and needs no torchvision."""
    folder, names = pretrained(_DETR), {}
    for stored, own in (("conv", "convolution"), ("bn", "normalization")):
        names[rf"model\.{stored}1\."] = f"model.embedder.embedder.{own}."
        names[rf"downsample\.{int(stored == 'bn')}\."] = f"shortcut.{own}."
        names |= {rf"(\d)\.{stored}{step + 1}\.": rf"\1.layer.{step}.{own}." for step in range(3)}
    names |= {
        rf"model\.layer{stage + 1}\.": f"model.encoder.stages.{stage}.layers." for stage in range(4)
    }
    config = DetrConfig.from_pretrained(folder)
    config.backbone_config = ResNetConfig.from_dict({"out_features": ["stage4"]})
    kind: Any = DetrForObjectDetection
    detr, loaded = kind.from_pretrained(
        folder, config=config, key_mapping=names, output_loading_info=True
    )
    if missing := sorted(loaded["missing_keys"]):
        raise NavWamError(f"{_DETR} lacks {len(missing)} weights, such as {missing[0]}")
    return detr


class _Detector:
    """The words are encoded once."""

    def __init__(self, instruction: str, runtime: Runtime) -> None:
        self._device = runtime.device
        self._siglip = Siglip(UniTrackConfig.siglip, runtime)
        self._detr = _load_detr().to(self._device).eval()
        self._text = self._siglip.texts([instruction])[0]

    @torch.inference_mode()
    def __call__(self, panorama: Pixels) -> list[float]:
        """How well each person fits the words."""
        pixels = (torch.from_numpy(shrink(panorama, *_SIZE)) / 255 - IMAGENET_MEAN) / IMAGENET_STD
        found = self._detr(pixels.permute(2, 0, 1)[None].to(self._device))
        people = found.logits[0].softmax(-1)[:, self._detr.config.label2id["person"]] > _SURE
        crops = []
        for box in found.pred_boxes[0, people].cpu().numpy().reshape(-1, 2, 2):
            middle, size = box * panorama.shape[1::-1]
            (left, top), (right, bottom) = (
                (middle + np.outer((-1, 1), size / 2)).clip(0).astype(int)
            )
            crops.append(shrink(panorama[top : bottom + 1, left : right + 1], _CROP, _CROP))
        if not crops:
            return []
        looks = self._siglip.pool(self._siglip.patches(np.stack(crops)).flatten(1, 2))
        return list((looks @ self._text).tolist())


def time_tracking(model: str, device: str, ticks: int) -> list[Row]:
    """Ours is a whole `step`, with its plan. The slow baseline sees every fifth frame."""
    footage, watch, people = film_walk(ticks + 1), Stopwatch(), []
    policy = load_policy(model, device)
    detector = _Detector(footage.instruction, Runtime.choose(device, "fp32"))
    policy.start(Task(footage.instruction, camera_height=footage.camera_height))
    policy.step(footage.panoramas[0])
    detector(footage.panoramas[0])
    for index, panorama in enumerate(footage.panoramas[1:]):
        with watch.lap("ours"):
            policy.step(panorama)
        if index % _EVERY == 0:
            with watch.lap("detector"):
                people.append(len(detector(panorama)))
    return [row("tracking", *watch.seconds.values(), crops=float(np.mean(people)))]
