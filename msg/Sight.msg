# An image and what was made of it, for drawing. Poses are x, y and yaw in the odometry frame.
Views views
Status status
float64[3] pose      # where the image was taken
float64[] waypoints  # those of the running chunk that lie ahead, three numbers each
float64 camera_height
