# From the capture node or the simulator to the executor.
Views views
Views compact  # the same within max_bitrate, for a remote policy; empty without that limit
string ended  # not empty: the source has ended for this reason, and the goal with it

# From a live camera only.
uint32 checksum  # of its frame
bool junk        # the frame is blank or only noise

# From the simulator only.
nav_msgs/Odometry odometry  # at the time of the image
bool deserted               # the scene has no people
string instruction          # the scene's own goal is this or the next, if it is to be sent
string image_path
