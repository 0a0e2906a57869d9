"""What the layers say to each other and to callers. Types only, with no I/O."""
