"""What the source of a traced function says about its retraces. Both engines use it, and it imports neither."""
