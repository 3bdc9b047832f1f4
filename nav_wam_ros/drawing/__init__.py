"""Pictures of what the robot sees and plans. All pixels are uint8 RGB."""
