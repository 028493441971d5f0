"""A tree from Parquet parts that outweigh the workers' memory, and the same beside Spark MLlib.

    python benchmarks/cluster.py FOLDER [--rows 20000000] [--spark-rows 20000000]

FOLDER gets the parts (160 bytes a row), and keeps them for the next run. Spark needs `pyspark` and
Java. Both sides are started and warmed up first, and timed from the files to the tree.
"""

import argparse
import os
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from availability import skip_if_not_installed
from distributed import Client

import ftree
from ftree.cluster.connection import local_cluster
from ftree.threads import thread_count

COLUMNS, PART_ROWS, DEPTH, BINS = 20, 500_000, 8, 255
NAMES = [f"x{at}" for at in range(COLUMNS)]
CORES = thread_count(None)


def part(folder, number):
    path = folder / f"part-{number}.parquet"
    if not path.exists():
        random = np.random.default_rng(number)
        x = random.normal(size=(COLUMNS, PART_ROWS))
        signal = x[0] * x[1] + np.sin(2 * x[2]) + np.abs(x[3]) - 0.8 + x[4:10].sum(axis=0) / 3
        y = (signal + random.normal(size=PART_ROWS) / 2 > 0).astype(np.int64)
        frame = pd.DataFrame(dict(zip(NAMES, x, strict=True)) | {"y": y})
        frame.to_parquet(path, index=False, use_dictionary=False)
    return str(path)


@contextmanager
def peak_memory(pids):
    """Each process's greatest resident size within the block, in MB."""
    processes, peaks, over = list(map(psutil.Process, pids)), [0] * len(pids), threading.Event()

    def watch():
        while not over.wait(0.05):
            peaks[:] = map(max, peaks, [each.memory_info().rss // 10**6 for each in processes])

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        over.set()
        watcher.join()


def bytes_sent(client):
    """By all workers so far, to each other and to the client."""
    sent = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return sum(sent.values())


def on_dask(client, files, test):
    # The two passes over the parts are the first two thirds of the progress.
    coded = []

    def progress(done, total):
        if not coded and 3 * (done + 1) >= 2 * total:
            coded.extend([time.perf_counter(), bytes_sent(client)])

    pids, before = [os.getpid(), *client.run(os.getpid).values()], bytes_sent(client)
    with peak_memory(pids) as peaks:
        start = time.perf_counter()
        frame = dd.read_parquet(files)
        tree = ftree.build(frame, "y", max_depth=DEPTH, max_bins=BINS, progress=progress)
        stop = time.perf_counter()
    print(
        f"ftree {len(files) * PART_ROWS:>11,} rows {stop - start:6.1f} s"
        f"  {len(ftree.leaves(tree))} leaves, accuracy {ftree.evaluate(tree, test).accuracy:.4f}\n"
        f"      two passes {coded[0] - start:.1f} s, {(coded[1] - before) / 1e6:.0f} MB sent;"
        f" levels {stop - coded[0]:.1f} s, {(bytes_sent(client) - coded[1]) / 1e6:.0f} MB sent\n"
        f"      peak MB: client and scheduler {peaks[0]}, workers {peaks[1:]}",
        flush=True,
    )
    return stop - start


def on_spark(files, test_file):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "12g",  # room to keep all its rows in memory
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    with SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate() as spark:

        def rows(paths):
            assembler = VectorAssembler(inputCols=NAMES, outputCol="features")
            return assembler.transform(spark.read.parquet(*paths)).select("features", "y")

        learner = DecisionTreeClassifier(labelCol="y", maxDepth=DEPTH, maxBins=BINS)
        learner.fit(rows(files[:1]))
        start = time.perf_counter()
        tree = learner.fit(rows(files))
        seconds = time.perf_counter() - start
        right = tree.transform(rows([test_file])).where("prediction = y").count()
        print(
            f"Spark {len(files) * PART_ROWS:>11,} rows {seconds:6.1f} s"
            f"  {(tree.numNodes + 1) // 2} leaves, accuracy {right / PART_ROWS:.4f}"
        )
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--spark-rows", type=int, help="As --rows if not set; 0 for no Spark.")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    test_file, *files = (part(given.folder, at) for at in range(given.rows // PART_ROWS + 1))
    shared = files if given.spark_rows is None else files[: given.spark_rows // PART_ROWS]
    test = pd.read_parquet(test_file)

    raw = given.rows * COLUMNS * 8
    limit = max(int(0.875 * raw / CORES), 10**9)
    print(f"The table is {raw / 1e9:.1f} GB; {CORES} workers may use {limit / 1e9:.1f} GB each.")
    with (
        local_cluster(n_workers=CORES, threads_per_worker=1, memory_limit=limit) as cluster,
        Client(cluster) as client,
    ):
        ftree.build(dd.read_parquet(files[: 2 * CORES]), "y", max_depth=DEPTH + 2)
        counts = sorted({len(files) // 4, len(shared), len(files)} - {0})
        seconds = {count: on_dask(client, files[:count], test) for count in counts}
    if shared:
        with skip_if_not_installed("Spark"):
            ratio = on_spark(shared, test_file) / seconds[len(shared)]
            print(f"ftree is {ratio:.1f} times as fast.")


if __name__ == "__main__":
    main()
