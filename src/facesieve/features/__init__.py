"""Array maths that knows nothing of files: lighting, Gabor jets and spots."""
