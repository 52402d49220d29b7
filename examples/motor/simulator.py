"""One simulator process: python simulator.py ADDRESS NAME SECONDS_PER_RUN"""

import contextlib
import random
import sys
import time

from motor import response

import evostream as evo

address, name, pace = sys.argv[1], sys.argv[2], float(sys.argv[3])

# tune.py starts new simulators each time, so these need not wait long for its return.
stopping = contextlib.suppress(KeyboardInterrupt, evo.Disconnected)
with stopping, evo.Client(address, worker=name, lease=5, reconnect=2) as client:
    for trial in client:
        time.sleep(pace * random.lognormvariate(0, 0.5))  # stands in for a heavier model
        figures = response(**trial.params)
        client.tell(trial, figures["cost"], metrics=figures)
