# One file for this graph and for twist_mux, which lets a joystick overrule it:
#   executor ─ cmd_vel_nav ─▶ twist_mux ─▶ cmd_vel
#   joystick ─ cmd_vel_joy ─▶
/**/executor:
  ros__parameters:
    source: topic
    command_rate: 20.0
    enable_stamped_cmd_vel: true
    cmd_vel_topic: cmd_vel_nav
    manual_topic: cmd_vel_joy  # without it, the goal would drive on when the stick is let go

/**/twist_mux:
  ros__parameters:
    use_stamped: true
    topics:
      policy: {topic: cmd_vel_nav, timeout: 0.25, priority: 10}
      joystick: {topic: cmd_vel_joy, timeout: 0.5, priority: 100}
    locks:
      stop: {topic: emergency_stop, timeout: 0.0, priority: 50}
