# The policy's answer to a Query, on a topic that only its robot hears.
uint64 job
uint32 number
string error         # not empty: there is no answer, for this reason
bool refused         # that reason is the instruction
bool replanned       # false: the chunk that answered the query `basis` is still valid
uint32 basis
float64[] waypoints  # cumulative x, y and yaw from the image's pose, three numbers each
bool arrived
Target target
string doubt_kind    # without a target: ambiguous, looking, unseen, or empty
string doubt
float64 discrepancy
float64 threshold
float64 inference_time  # seconds
Foresight foresight     # if that of an earlier plan has been finished since
