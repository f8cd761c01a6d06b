"""An engine computes a job's blocks and writes them: on this machine, or on a Ray cluster."""
