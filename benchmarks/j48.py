"""ftree set up as C4.5, beside Weka's J48, on the same rows and the same five folds.

    python benchmarks/j48.py FOLDER [WEKA_JAR]

FOLDER holds ARFF files whose last column is the class, such as Weka's samples. Needs Java.
"""

import re
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np

import ftree

C45 = {
    "criterion": "gain_ratio",
    "split": "multiway",
    "min_samples_leaf": 2,
    "pruning": "pessimistic",
    "shrinkage": 0,
    "level_penalty": False,
}


def write_arff(table: ftree.Table, path: Path) -> str:
    """Levels are written as their numbers, so that nothing needs quoting."""
    lines, cells = ["@relation rows"], []
    for at, column in enumerate(table.columns):
        codes = ",".join(map(str, range(len(column.feature.levels))))
        lines.append(f"@attribute c{at} " + (f"{{{codes}}}" if codes else "numeric"))
        cells.append(np.where(column.blanks(), "?", column.values.astype(str)))
    path.write_text("\n".join([*lines, "@data", *map(",".join, zip(*cells, strict=True))]))
    return str(path)


def by_j48(train: ftree.Table, test: ftree.Table, jar: str, *flags: str) -> tuple[int, int]:
    """The tree's leaves that some training row reaches, and the test rows that it gets right."""
    with tempfile.TemporaryDirectory() as folder:
        files = [
            *("-t", write_arff(train, Path(folder, "train.arff"))),
            *("-T", write_arff(test, Path(folder, "test.arff"))),
        ]
        command = ["java", "-cp", jar, "weka.classifiers.trees.J48", *flags, *files]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    sizes = re.findall(r": \S+ \(([\d.]+)", output)
    right = re.findall(r"^Correctly Classified Instances\s+(\d+)", output, re.MULTILINE)[-1]
    return sum(float(size) > 0 for size in sizes), int(right)


def by_ftree(train: ftree.Table, test: ftree.Table) -> tuple[int, int]:
    target = test.columns[-1]
    tree = ftree.fit(train, target.name, **C45)
    truth = np.array(target.feature.levels)[target.values]
    return len(ftree.leaves(tree)), int((ftree.predict(tree, test) == truth).sum())


def main(folder: str, jar: str = "/usr/share/java/weka.jar") -> None:
    learners = {
        "ftree": by_ftree,
        "J48": lambda train, test: by_j48(train, test, jar),
        "J48, no raising": lambda train, test: by_j48(train, test, jar, "-S"),
    }
    print("Leaves on all rows, and accuracy over five folds")
    print(f"{'':18}{'rows':>6}" + "".join(f"{name:>18}" for name in learners))
    for path in sorted(Path(folder).glob("*.arff")):
        table = ftree.read_table(path)
        fold = np.array([zlib.crc32(str(row).encode()) % 5 for row in range(len(table))])
        pairs = [(table.take(fold != each), table.take(fold == each)) for each in np.unique(fold)]
        line = f"{path.stem:18}{len(table):6}"
        for learn in learners.values():
            accuracy = sum(learn(*pair)[1] for pair in pairs) / len(table)
            line += f"{learn(table, table)[0]:11}{accuracy:7.3f}"
        print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
