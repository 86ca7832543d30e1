"""Several thermal cameras to one calibrated field: `calibrate`, `fuse` and `plan`."""
