"""The `paper` profiles' backbones with random weights, to be timed without the real ones."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.unitrack.config import UniTrackConfig

_SO400M = {"hidden_size": 1152, "intermediate_size": 4304, "num_attention_heads": 16}


def _configs() -> dict[str, Any]:
    """As published, but for Qwen's vocabulary and SigLIP's text tower, which no tick uses."""
    return {
        "dino": transformers.DINOv3ViTConfig(num_register_tokens=4),
        "siglip": transformers.SiglipConfig(
            text_config=_SO400M | {"num_hidden_layers": 1},
            vision_config=_SO400M | {"num_hidden_layers": 27, "patch_size": 14, "image_size": 384},
        ),
        "language": transformers.Qwen3Config(
            vocab_size=8,
            hidden_size=1024,
            intermediate_size=3072,
            num_hidden_layers=28,
            num_attention_heads=16,
            num_key_value_heads=8,
            head_dim=128,
        ),
    }


def follower_backbones(config: UniTrackConfig, folder: Path, runtime: Runtime) -> UniTrackConfig:
    """Write them to `folder`, and give the config that names them. Each word is one token."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    words = Tokenizer(models.WordLevel({"?": 0}, "?"))
    words.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Whitespace(), pre_tokenizers.Digits(True)]
    )
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="?")
    paths: dict[str, Any] = {}
    for name, sizes in _configs().items():
        paths[name] = str(folder / name)
        with runtime.device:
            transformers.AutoModel.from_config(sizes, dtype=runtime.dtype).save_pretrained(
                paths[name]
            )
        tokenizer.save_pretrained(paths[name])
    return replace(config, **paths)


def wan_vae(folder: Path) -> str:
    """Write Wan2.1's VAE, whose sizes are the defaults of its class, and give its name."""
    from diffusers.models.autoencoders.autoencoder_kl_wan import AutoencoderKLWan

    vae: Any = AutoencoderKLWan()
    vae.save_pretrained(folder / "vae")
    return str(folder)
