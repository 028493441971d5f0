# ID3 on 20 passengers, few enough to check by hand. Add --verbose to see the gains.
dataset:
  path: data/titanic-20.csv  # the first 20 rows of titanic.csv that have no empty cell
  target: Survived
  types: {Pclass: category, Sex: category, SibSp: category, Parch: category}
features: [Pclass, Sex, SibSp, Parch]
criterion: entropy
split: multiway
level_penalty: false  # plain information gain, as in the textbook
pruning: none
evaluation: none
