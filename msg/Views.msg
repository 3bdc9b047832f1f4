# The four 180 degree views, as one JPEG of the wrapping cylindrical strip that they are crops of.
# Forward is the centre column. Rows run from the slope `top` down to the slope `bottom`.
sensor_msgs/CompressedImage image  # stamped with the time of capture
uint16 width
float64 top
float64 bottom
