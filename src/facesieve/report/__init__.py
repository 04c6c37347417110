"""Results as tables, plots, annotated photos and pages."""
