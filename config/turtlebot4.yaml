# A TurtleBot 4 (Standard) on Jazzy, with an X4 on its tower and the policy on another machine.
# docs/robots.md has the commands. Add namespace:=NAME if the robot has one.
/**:
  ros__parameters:
    source: x4
    inference: remote
    camera_height: 0.6  # measure it, from the floor to the middle of the lenses
    camera_yaw: 0.0  # check with: nav-wam doctor params_file:=this.yaml

    max_speed: 0.3  # the Create 3 goes no faster with its safety features on
    max_turn_rate: 1.5
    max_acceleration: 0.9
    command_rate: 20.0
    enable_stamped_cmd_vel: true  # false on Humble

    # Hold the left stick pressed in. The robot's own software uses the shoulder buttons.
    deadman_topic: joy
    deadman_button: 11

    use_scan: always
    scan_x: -0.04  # 0.0 on the Lite
    scan_yaw: 90.0
    scan_min_range: 0.15  # the tower's posts are nearer
    footprint_width: 0.35
    footprint_length: 0.35
