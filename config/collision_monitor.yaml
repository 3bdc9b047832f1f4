# One file for this graph and for Nav2's collision monitor, which has the last word:
#   executor ─ cmd_vel_nav ─▶ collision_monitor ─▶ cmd_vel
/**/executor:
  ros__parameters:
    source: topic
    command_rate: 20.0  # the monitor looks only when a command comes
    enable_stamped_cmd_vel: true
    cmd_vel_topic: cmd_vel_nav
    use_scan: never  # the monitor reads it, and finds the scanner through TF

/**/collision_monitor:
  ros__parameters:
    enable_stamped_cmd_vel: true
    cmd_vel_in_topic: cmd_vel_nav
    cmd_vel_out_topic: cmd_vel
    base_frame_id: base_link
    odom_frame_id: odom
    source_timeout: 0.55
    polygons: [body]
    body:
      type: circle
      radius: 0.35
      action_type: approach
      time_before_collision: 1.2
      min_points: 3
    observation_sources: [laser]
    laser: {type: scan, topic: scan}
