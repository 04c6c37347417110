"""Finding faces in an image, and cutting aligned crops from it."""
