"""Records real TensorFlow. It runs in the user's own Python, 3.9 or later, and needs only what TensorFlow needs."""
