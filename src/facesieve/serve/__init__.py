"""The web server: DeepStack's face API, and a page to try it in. It needs the `serve` extra."""
