"""Drivers for the overlay, and the register maps that they share with the RTL."""
