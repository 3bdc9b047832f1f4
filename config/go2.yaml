# A Unitree Go2 EDU with an X4 on its back. docs/robots.md has the commands.
# The driver is unitree_ros2, with the sport_ctrl node of go2_cmd_processor for cmd_vel.
/**:
  ros__parameters:
    source: x4
    camera_height: 0.6  # measure it while the robot stands
    camera_yaw: 0.0  # check with: nav-wam doctor params_file:=this.yaml

    max_speed: 0.5  # up to 1.5 once you trust it
    max_turn_rate: 1.2
    max_acceleration: 1.0
    max_turn_acceleration: 3.0
    min_distance: 1.0
    command_rate: 20.0
    enable_stamped_cmd_vel: false
    odom_topic: /utlidar/robot_odom

    # The left shoulder button of a gamepad on joy_node.
    deadman_topic: joy
    deadman_button: 4

    # Used if something publishes scan, in base_link.
    footprint_width: 0.5
    footprint_length: 0.9
    braking: 0.8
