"""`check`, `audit` and `snapshot`: each builds a world, judges it and hands the verdicts to a report."""
