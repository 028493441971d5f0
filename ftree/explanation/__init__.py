"""Why a model says what it says: rules, paths, changes and Shapley values."""
