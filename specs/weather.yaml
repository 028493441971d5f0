# Quinlan's 14 days, and the tree that ID3 grows from them. Add --verbose to see the gains.
dataset:
  path: data/weather.csv
  target: play
criterion: entropy
split: multiway
level_penalty: false  # plain information gain, as in the textbook
pruning: none
evaluation: none
