"""Measuring recognition: on your own people, and as the two papers did."""
