"""`python -m nav_wam_ros.cli` is `nav-wam`."""

import sys

from nav_wam_ros.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
