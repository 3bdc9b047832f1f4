# A starting point for a real robot. Copy it, edit it, and pass it as params_file.
/**:
  ros__parameters:
    source: topic  # or x4, for an Insta360 X4 on USB
    preview: true  # false lets the robot move
    camera_height: 1.0
    camera_yaw: 0.0  # check with: nav-wam doctor params_file:=this.yaml
    max_speed: 0.5
    max_turn_rate: 1.0
    max_acceleration: 1.0
    command_rate: 20.0
    enable_stamped_cmd_vel: true
