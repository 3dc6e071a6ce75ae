"""The HTTPS side: AdmissionReviews in, verdicts out."""
