"""What `inventory serve` runs the application on: uvicorn, with a fast lane."""
