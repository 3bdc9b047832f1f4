"""The benchmarks of `nav-wam bench` that need no ROS."""
