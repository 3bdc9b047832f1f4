# The person, seen from the camera. The numbers mean nothing unless found is true.
bool found
float64 bearing     # radians, left positive
float64 distance    # metres
float64 confidence  # 0 to 1
