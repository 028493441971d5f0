# Who survived the Titanic? Raw columns go in: text, numbers and blanks.
dataset:
  path: data/titanic.csv          # relative to this file
  target: Survived                # or a list, for several outputs
  drop: [PassengerId, Name, Ticket, Cabin]
  types: {Pclass: category}       # number | category | date | a list of levels in order
criterion: entropy
split: binary                     # or multiway
max_depth: 5
pruning: cost_complexity          # or none, or {method: reduced_error, fraction: 0.25}, ...
evaluation: {test_fraction: 0.2}  # or {folds: 5}, {test_path: ...}, none
seed: 0
