# UniTrackPLA at the paper's sizes. It has not been trained.

# The paper does not say which DINOv3 it uses. This is the smallest.
dino: facebook/dinov3-vits16-pretrain-lvd1689m
dino_layers: 12
siglip: google/siglip-so400m-patch14-384
siglip_features: true
feature_width: 1536  # 384 of DINOv3 and 1152 of SigLIP
view_size: 384

language: Qwen/Qwen3-0.6B
language_layers: 28
language_width: 1024
history: 31
view_tokens: 4
projector_width: 1024
state_width: 1024

wac_state: mean
wac_width: 256

# The paper has this batch on each of eight GPUs.
micro_batch: 8
batch_size: 8
epochs: 1
precision: bf16
learning_rate: 4e-5
action_learning_rate: 4e-5
wac_learning_rate: 1e-4
