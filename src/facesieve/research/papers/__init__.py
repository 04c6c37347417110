"""Each paper's protocols, with its published figures beside ours."""
