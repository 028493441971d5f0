"""Trees for people to look at: text, pictures and pages."""
