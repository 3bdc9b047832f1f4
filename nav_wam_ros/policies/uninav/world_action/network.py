"""All the trained parts of the world-action model."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies.layers import bearings
from nav_wam_ros.policies.locate import pretrained
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.uninav.world_action.codec import MotionCodec, Prospect
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.course import Surroundings
from nav_wam_ros.policies.uninav.world_action.flow import Streams, integrate
from nav_wam_ros.policies.uninav.world_action.tokenizer import RangeTokenizer, RangeTokens
from nav_wam_ros.policies.uninav.world_action.transformer import Context, Denoiser
from nav_wam_ros.policies.uninav.world_action.wan_codec import WanCodec, latent_frames
from nav_wam_ros.policies.wac import Wac

_SECTORS, _RINGS, _HEADINGS = 24, 10, 12


class Imagined(NamedTuple):
    """Normalised `waypoints` (B, K, 3), the logit of having `arrived`, and the `register` (B, D).

    `video` has the latents of the future frames, where they were denoised.
    """

    waypoints: Tensor
    arrived: Tensor
    register: Tensor
    video: Tensor | None


class WorldAction(nn.Module):
    """The transformer with its tokenizer, codec and WAC head.

    With `config.wan`, frames take the place of ranges, and Wan's VAE that of the codec.
    """

    def __init__(self, config: WorldActionConfig) -> None:
        super().__init__()
        self.config = config
        self.tokenizer = RangeTokenizer(config)
        self.tokens = RangeTokens(config)
        self.denoiser = Denoiser(config)
        self.codec = MotionCodec(config)
        state = 2 * _SECTORS + _RINGS + _HEADINGS
        self.wac = Wac(
            config.token_width, state, config.wac_width, config.wac_layers, config.waypoints
        )
        self._plan: Callable[[Streams, Context], Imagined] | None = None

    @cached_property
    def vae(self) -> WanCodec:
        """The VAE that `config.wan` names. The weights must be on their device by now."""
        return WanCodec(self.config.wan, Runtime(self.device, torch.float32))

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.denoiser.text.device

    def prepare(self, runtime: Runtime) -> None:
        """Make ready to drive on `runtime`, where the weights must already be."""
        if self.config.wan:
            self.denoiser.cast(runtime.dtype)
            self.vae = WanCodec(self.config.wan, runtime)
        if runtime.engine != "eager":
            self.denoiser.fold()
        if self.config.wan:
            self._plan = runtime.replayed(self._denoise, self.denoiser.wan.blocks)
        else:
            self._plan = runtime.prepared("plan", self._denoise, self)
            runtime.prepare(tokenizer=self.tokenizer, tokens=self.tokens)
        runtime.prepare(wac=self.wac)

    def start_from_wan(self) -> None:
        """Take the pretrained weights of the transformer that `config.wan` names."""
        model: Any = type(self.denoiser.wan)
        weights = model.from_pretrained(pretrained(self.config.wan, "transformer")).state_dict()
        try:
            self.denoiser.wan.load_state_dict(weights)
        except RuntimeError as error:
            raise NavWamError(f"the wan_ sizes are not those of {self.config.wan}") from error

    def read_ranges(self, around: Surroundings) -> Context:
        """The `edge` profile's tokens."""
        context: Context = self.tokens(around, self.tokenizer(around).state)
        return context

    def read_frames(self, history: Tensor, goal: Tensor) -> Context:
        """The `paper` profile's, of `history` (B, T, 3, H, W), oldest first, and a `goal` frame."""
        return Context(self.frame_tokens(history), self.frame_tokens(goal[:, None]))

    def frame_tokens(self, frames: Tensor) -> Tensor:
        """The grid of tokens of `frames` (B, T, 3, H, W)."""
        return self.denoiser.patches(self.vae.encode(frames))

    def sample(self, context: Context, seed: int = 0, *, video: bool = False) -> Imagined:
        """Denoise a plan. Fast leaves the `video` out unless it is asked for; Full never does."""
        config, count = self.config, len(context.goal)
        shapes: dict[str, tuple[int, ...]] = {
            "camera": (config.waypoints, config.camera_width),
            "waypoints": (config.waypoints, 3),
        }
        if video or config.variant == "full":
            shapes["video"] = self.latent_shape
        generator = torch.Generator().manual_seed(seed)
        noise = {
            name: config.temperature * torch.randn(count, *shape, generator=generator)
            for name, shape in shapes.items()
        }
        noise = {name: z.to(self.device, non_blocking=True) for name, z in noise.items()}
        # Foresight runs on another thread, and so is never replayed.
        return (self._denoise if video else self._plan or self._denoise)(noise, context)

    def _denoise(self, noise: Streams, context: Context) -> Imagined:
        count, registers = len(context.goal), []

        def velocity(state: Streams, sigma: float) -> Streams:
            denoised = self.denoiser(state, context.goal.new_full((count,), sigma), context)
            registers.append(denoised.register)
            return dict(denoised.velocity)

        clean = integrate(velocity, noise, self.config.sampling_steps)
        arrived = self.denoiser.arrived(registers[-1])[:, 0]
        return Imagined(clean["waypoints"], arrived, registers[-1], clean.get("video"))

    @property
    def latent_shape(self) -> tuple[int, int, int, int]:
        """The (C, T, H, W) of the future frames' latents."""
        config = self.config
        frames, cell = (
            (latent_frames(config.waypoints), 8) if config.wan else (config.waypoints, 16)
        )
        return (
            config.latent_channels,
            frames,
            config.frame_height // cell,
            config.frame_width // cell,
        )

    def foresee(self, context: Context, prospect: Prospect, seed: int = 0) -> Tensor:
        """The `edge` profile's frames (B, K, 3, H, W) for the plan that `prospect` follows."""
        latents = self.sample(self.guided(context, prospect), seed, video=True).video
        assert latents is not None
        return self.codec.decode(latents, prospect)

    def guided(self, context: Context, prospect: Prospect) -> Context:
        """`context` with a guide, in Fast. In Full the plan is not known before the video is."""
        if self.config.variant == "full":
            return context
        return context._replace(guide=self.codec.guide(prospect))


def visual_state(around: Surroundings) -> Tensor:
    """WAC's unit state (B, Z), which moves with a turn, an approach or a jump of the goal.

    It has the nearness of things in each sector, and the goal's bearing, distance and heading as
    bumps.
    """
    nearest = torch.minimum(around.ranges[:, 0], around.people[:, 0]).clamp(min=0.4)
    x, y = around.goal[:, None].unbind(-1)
    rings = torch.linspace(math.log(0.3), math.log(7.0), _RINGS, device=x.device)
    gap = around.goal.norm(dim=-1, keepdim=True).clamp(min=0.3).log() - rings
    parts = [
        (0.5, F.adaptive_avg_pool1d(nearest**-2, _SECTORS)),
        (0.3, (14 * ((bearings(_SECTORS, x) - torch.atan2(y, x)).cos() - 1)).exp()),
        (0.1, (-((gap / 0.5) ** 2)).exp()),
        (0.1, (4 * ((bearings(_HEADINGS, x) - around.heading[:, None]).cos() - 1)).exp()),
    ]
    return torch.cat([share**0.5 * F.normalize(part, dim=-1) for share, part in parts], dim=-1)
