# An image and what the executor made of it, for drawing.
Views views
geometry_msgs/PoseStamped pose  # where the image was taken, in the odometry frame

# The rest is empty until a goal has its first answer.
string instruction
float64 camera_height
string chunk_state   # new chunk, still valid or stopped
float64[] waypoints  # x, y and yaw from `pose`, three numbers each
Target target
string stop_reason
