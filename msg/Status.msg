# What the executor is doing, once a tick and whenever the state or the reason changes.
std_msgs/Header header
string state        # idle, starting, driving or stopped
uint16 stop_code    # as the actions' error codes; when idle, how the last goal ended
string stop_reason  # the same in words
string instruction  # or what the goal is, for a photo or route
Target target
bool falling_behind # as in FollowPerson's feedback

# The newest answer of the policy.
bool replanned           # false: WAC kept the running chunk
uint8 horizon            # ticks from the image of the chunk that was running
float32 wac_discrepancy  # NaN when nothing was checked
float32 wac_threshold
float32 inference_time   # seconds in the policy
float32 round_trip       # seconds from request to answer
float32 image_age        # seconds from capture to request
