import signal

# A shell starts its background jobs with Ctrl-C ignored, and the programs under test would inherit
# that. They do not inherit a handler.
signal.signal(signal.SIGINT, signal.default_int_handler)
