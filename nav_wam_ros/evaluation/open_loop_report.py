"""The figures of an open-loop run."""

from statistics import fmean

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.evaluation import foresight
from nav_wam_ros.evaluation.open_loop import LEAST_FRAMES, Sample
from nav_wam_ros.evaluation.rates import Rate


class OpenLoopReport:
    """Means over the samples of `clips`. Foresight's are over the samples that have any."""

    def __init__(self, clips: dict[str, list[Sample]]) -> None:
        self._clips = {name: samples for name, samples in sorted(clips.items()) if samples}
        self._samples = [sample for samples in self._clips.values() for sample in samples]
        if not self._samples:
            raise NavWamError(f"no clip has the {LEAST_FRAMES} frames of a sample")
        self._foreseen = [one.likeness for one in self._samples if one.likeness is not None]
        self._likeness = foresight.summarise(self._foreseen) if self._foreseen else {}
        self._no_target = Rate.of_ticks(
            [sum(not one.has_target for one in samples) for samples in self._clips.values()],
            [len(samples) for samples in self._clips.values()],
        )

    def _mean(self, name: str) -> float:
        return fmean(getattr(sample, name) for sample in self._samples)

    @property
    def psnr_gain(self) -> float | None:
        """The dB by which foresight beats its best baseline."""
        scores = [likeness["psnr"] or 0.0 for likeness in self._likeness.values()]
        return scores[0] - max(scores[1:]) if scores else None

    def document(self) -> dict[str, object]:
        """Everything, for JSON."""
        baselines = dict(self._likeness)
        own = baselines.pop("foresight", dict.fromkeys(("psnr", "ssim", "lpips")))
        return {
            "clips": len(self._clips),
            "samples": len(self._samples),
            **{name: self._mean(name) for name in ("waypoints", "ate", "rpe")},
            "constant_velocity": {name: self._mean(f"constant_{name}") for name in ("ate", "rpe")},
            **self._no_target.fields("no_target_rate"),
            "foresight_samples": len(self._foreseen),
            **own,
            "psnr_gain": self.psnr_gain,
            "foresight_baselines": baselines,
            "per_clip": [
                {"clip": name, "samples": len(samples), "ate": fmean(one.ate for one in samples)}
                for name, samples in self._clips.items()
            ],
        }

    def __str__(self) -> str:
        lines = [
            f"{len(self._samples)} samples of {self._mean('waypoints'):.3g} waypoints, "
            f"from {len(self._clips)} clips",
            f"{'no target':<19}{self._no_target}",
            f"\n{'':<19}{'ATE (m)':>10}{'RPE (m)':>10}",
        ]
        for name, prefix in (("policy", ""), ("constant velocity", "constant_")):
            cells = (f"{self._mean(prefix + error):10.3f}" for error in ("ate", "rpe"))
            lines.append(f"{name:<19}{''.join(cells)}")
        if self._likeness:
            title = f"{len(self._foreseen)} samples"
            lines.append(f"\n{title:<19}{'PSNR (dB)':>10}{'SSIM':>10}{'LPIPS':>10}")
            for name, likeness in self._likeness.items():
                scores = (likeness[metric] for metric in ("psnr", "ssim", "lpips"))
                cells = (f"{'-':>10}" if one is None else f"{one:10.3f}" for one in scores)
                lines.append(f"{name.replace('_', ' '):<19}{''.join(cells)}")
            lines.append(f"{'gain over the best':<19}{self.psnr_gain:+10.3f}")
        return "\n".join(lines)
