# UniNav at the paper's sizes. It has not been trained.

wan: Wan-AI/Wan2.1-T2V-1.3B-Diffusers
wan_layers: 30
wan_heads: 12
wan_head_width: 128
wan_ffn_width: 8960
wan_text_width: 4096
wan_time_width: 256
latent_channels: 16
frame_width: 256
frame_height: 192
temperature: 1.0

# The paper does not say which Depth Anything 3 it uses. This is the largest under Apache-2.0.
geometry: depth-anything/DA3-BASE
camera_width: 1536

# The paper has this batch on each of four GPUs.
micro_batch: 1
batch_size: 4
epochs: 2
precision: bf16
checkpointing: true
learning_rate: 5e-5
wan_learning_rate: 5e-6
