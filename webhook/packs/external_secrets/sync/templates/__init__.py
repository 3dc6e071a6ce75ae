"""Renders Go templates over bytes. Where Go would write an error text or a damaged value into the output, we fail."""
