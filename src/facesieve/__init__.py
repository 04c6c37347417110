"""Learn where in a face the identity lies, keep only those places, and recognise people from them."""
