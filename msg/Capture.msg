# From the capture node or the simulator to the executor.
Views views
string ended  # not empty: the source has ended for this reason, and the goal with it

# From the simulator only.
nav_msgs/Odometry odometry  # at the time of the image
bool deserted               # the scene has no people
string instruction          # the scene's own goal is this or the next, if it is to be sent
string image_path
