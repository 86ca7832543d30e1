"""The overlay as a Vivado project: writing it, building it, and checking it without Vivado."""
