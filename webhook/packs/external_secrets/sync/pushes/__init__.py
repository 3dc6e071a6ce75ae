"""What a PushSecret has put in stores, and how that is deleted once nothing wants it."""
