"""All that runs in a worker process, beside the code under test. The main process imports none of it."""
