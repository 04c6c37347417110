"""The experiments of Choi 2012."""
