"""What users call on a spectrum: recoveries, fits and their verdicts."""
