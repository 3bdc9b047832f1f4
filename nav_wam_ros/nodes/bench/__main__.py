"""`python -m nav_wam_ros.nodes.bench NAME OPTIONS` prints the rows of one benchmark as JSON.

OPTIONS are the keywords of its `run`, as JSON. `nav-wam bench` starts this in a private network.
"""

import importlib
import json
import signal
import sys

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.nodes.supervisor import STOP_SIGNALS

if __name__ == "__main__":
    for number in STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    try:
        benchmark = importlib.import_module(f"{__package__}.{sys.argv[1]}")
        print(json.dumps(benchmark.run(**json.loads(sys.argv[2]))))
    except NavWamError as error:
        sys.exit(f"nav-wam: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
