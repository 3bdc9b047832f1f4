# From the executor to a recording or the simulator, which wait while no goal is under way.
bool playing
uint16 stop_code  # as in Status

# To the simulator only.
builtin_interfaces/Time tick  # the stamp of the image that has been answered
geometry_msgs/Twist command   # what sim/cmd_vel carried for that tick
bool following                # the goal is a person
