# From the capture node or the simulator to the executor.
Views views
string ended  # not empty: the source has ended for this reason, and the goal with it

# From the simulator only.
nav_msgs/Odometry odometry  # at the time of the image
string instruction          # the scene's own
