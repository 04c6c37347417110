"""The experiments of Gökberk 2003."""
