"""`ftree run specs/titanic.yaml` against a pandas and scikit-learn script, as whole processes.

python benchmarks/startup.py [--repeats 9] [--no-cold]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SPECS = Path(__file__).parents[1] / "specs"

# The least that does the same job. It fits once, where ftree also cross-validates its pruning.
PEER = """
import sys
import pandas as pd
from sklearn.metrics import accuracy_score, confusion_matrix
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, export_text

data = pd.read_csv(sys.argv[1]).drop(columns=["PassengerId", "Name", "Ticket", "Cabin"])
y = data.pop("Survived")
x = pd.get_dummies(data, columns=["Pclass", "Sex", "Embarked"])
x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=0.2, stratify=y, random_state=0)
tree = DecisionTreeClassifier(criterion="entropy", max_depth=5).fit(x_train, y_train)
predicted = tree.predict(x_test)
print(export_text(tree, feature_names=list(x)))
print(accuracy_score(y_test, predicted), confusion_matrix(y_test, predicted))
"""
OURS = [sys.executable, "-m", "ftree", "run", str(SPECS / "titanic.yaml")]
THEIRS = [sys.executable, "-c", PEER, str(SPECS / "data" / "titanic.csv")]


def seconds(command: list[str], **environment: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - start


def first_run() -> float:
    with tempfile.TemporaryDirectory() as empty:
        return seconds(OURS, NUMBA_CACHE_DIR=empty)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--cold", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()

    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # installed packages have their bytecode
    seconds(OURS), seconds(THEIRS)  # fills the caches
    pairs = [(seconds(OURS), seconds(THEIRS)) for _ in range(arguments.repeats)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(f"pandas and scikit-learn  {theirs:6.2f} s")
    print(f"ftree, warm              {ours:6.2f} s  {theirs / ours:.2f} times as fast")
    if arguments.cold:
        pairs = [(first_run(), seconds(THEIRS)) for _ in range(3)]
        cold, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(f"ftree, first run ever    {cold:6.2f} s  {cold / theirs:.1f} times as long")


if __name__ == "__main__":
    main()
