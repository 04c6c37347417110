"""From a crop to a unit vector. Nothing here knows of people."""
