"""The code that runs in a worker process, beside the code under test. The main process does not import it."""
