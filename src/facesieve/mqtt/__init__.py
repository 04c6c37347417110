"""Telling Home Assistant, or any other client of an MQTT broker, of a camera's visits."""
