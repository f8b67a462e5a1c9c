"""Neural networks: their recipes, training, files and answers."""
