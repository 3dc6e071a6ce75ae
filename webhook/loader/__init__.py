"""Turns files into objects, as kubectl reads them."""
