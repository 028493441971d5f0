# Edible or poisonous? One branch a level, pruned on a quarter of the training rows.
dataset:
  path: data/mushroom.csv
  target: class
criterion: entropy
split: multiway
pruning: {method: reduced_error, fraction: 0.25}
positive_class: poisonous
