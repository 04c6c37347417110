"""The web server: DeepStack's face API, and a page for its people. It needs the `serve` extra."""
