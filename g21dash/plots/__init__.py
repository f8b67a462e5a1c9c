"""What each figure shows, as plain data. The page, CSV files and print figures are all drawn from these."""
