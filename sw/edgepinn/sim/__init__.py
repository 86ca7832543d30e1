"""Simulated hardware, and simulated things for it to look at."""
