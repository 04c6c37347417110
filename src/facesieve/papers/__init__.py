"""Each paper's experiments, with its published figures beside ours."""
