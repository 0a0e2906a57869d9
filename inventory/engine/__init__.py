"""All Redis: the scripts, the keys and the calls."""
