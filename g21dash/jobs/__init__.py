"""Long jobs for the server: stored runs, a shared queue, and the worker process."""
