"""The paper: its published figures, and its experiments run again."""
