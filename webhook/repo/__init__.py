"""A world from files: YAML as kubectl reads it, builds, and the difference of two trees."""
