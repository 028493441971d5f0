# Three species of iris. With so few rows, five folds say more than one holdout.
dataset:
  path: data/iris.csv
  target: species
evaluation: {folds: 5}
