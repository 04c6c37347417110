"""Faces over time: from the frames of a video to visits, or to a few portraits of one person."""
