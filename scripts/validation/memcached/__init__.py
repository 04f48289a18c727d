"""Real memcached servers that flap behind real clients, set beside the model."""
