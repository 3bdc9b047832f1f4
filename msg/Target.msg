# The person, place or landmark, seen from the camera. The numbers mean nothing unless found is true.
bool found
float64 bearing     # radians, left positive
float64 distance    # metres
float64 confidence  # 0 to 1

# Where a photo was taken. On a route, that is the next keyframe.
bool is_place
float64 heading  # radians from the camera's heading to the photo's
uint16 keyframe  # the one that the robot is at

# A landmark of some directions. A closing turn has no name.
string name
uint16 leg   # from 0
uint16 legs  # 0 for anything else
