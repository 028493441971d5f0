# Regression: how far will diabetes have progressed in a year?
dataset:
  path: data/diabetes.csv
  target: progression
  types: {sex: category}
task: regression
sweep:  # compared within the training rows; only the winner meets the test rows
  min_samples_leaf: [1, 10, 30]
  pruning.rule: [lowest, one_se]
