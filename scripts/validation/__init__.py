"""Compares the Redis Cluster model with real servers. scripts/validate is the entry point."""
