"""From vectors and a gallery to matches. Only here does a score meet a threshold."""
