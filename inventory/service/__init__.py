"""What one worker process holds, and what the API, the dashboard and the commands call."""
