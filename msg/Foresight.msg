# The views that the policy expects at the waypoints of a plan.
uint8 count   # 0: there is none
uint8[] jpeg  # the views side by side
