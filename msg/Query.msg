# One image for the policy. Several may be on their way, and the newest that waits is answered.
string client   # as in Prepare
uint64 job      # from Prepare. At a job's first image, the policy starts with no past
uint32 number   # counts the goal's images, from 1
float64 time    # of the image, on the robot's steady clock. Only differences are used
bool foresight  # someone is looking at the foresight
Views views
