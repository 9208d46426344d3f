"""Who does a build's work besides the process that was started: other processes of this machine, or a Ray cluster."""
