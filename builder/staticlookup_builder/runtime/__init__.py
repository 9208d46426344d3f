"""Where work runs: the work folder, progress bars, devices and other processes."""
