# An image and what the executor made of it, for drawing and recording.
Views views
geometry_msgs/PoseStamped pose  # where the image was taken, in the odometry frame
bool has_odometry               # false: that pose is old, or only assumed
string ended                    # as in Capture
float64 camera_height

# The rest is empty until a goal has its first answer.
string instruction
bool directions      # the instruction is a route, and not a person
uint16 photo_count   # 0 for either
string chunk_state   # new chunk, still valid or stopped
float64[] waypoints  # x, y and yaw from `pose`, three numbers each
Target target
string stop_reason
Foresight foresight  # when there is a new one
uint8[] photo        # with it, the JPEG of the photo that is being driven to
