"""Times sorts, sparse and dense products, scatters and filters beside other libraries, in one run.

The peers are PyTorch on a GPU, NumPy and SciPy on a CPU, and CLBlast on either. Each gets the
problems of bench/routines.c, with inputs of the same sizes and distributions.
"""

import argparse
import importlib
import math
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import report, worker
from .__main__ import run_kiln_bench

SIDES = {"gpu": 8192, "cpu": 4096}
BINS = 1024


class Host:
    name = "NumPy and SciPy"

    def upload(self, array: NDArray[Any]) -> Any:
        return array

    def wait(self) -> None:
        """Returns when all work is complete."""

    def sort(self, x: Any) -> Any:
        return np.sort(x)

    def csr(self, values: Any, columns: Any, starts: Any, side: int) -> Any:
        sparse = importlib.import_module("scipy.sparse")
        return sparse.csr_array((values, columns, starts), (side, side))

    def bincount(self, bins: Any) -> Any:
        return np.bincount(bins, minlength=BINS)

    def scatter_add(self, bins: Any, values: Any) -> Any:
        np.add.at(sums := np.zeros(BINS, np.float32), bins, values)
        return sums

    def correlate(self, image: Any, weights: Any) -> Any:
        return importlib.import_module("scipy.ndimage").correlate(image, weights)

    def dilate(self, image: Any, side: int) -> Any:
        return importlib.import_module("scipy.ndimage").maximum_filter(image, side)

    def box_mean(self, image: Any, side: int) -> Any:
        return importlib.import_module("scipy.ndimage").uniform_filter(image, side)


class PyTorch(Host):
    """Its sort always finds positions too, and its float sums do not repeat bit for bit."""

    name = "PyTorch"

    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")
        self.torch.backends.cudnn.benchmark = True
        self.torch.backends.cudnn.allow_tf32 = False
        warnings.filterwarnings("ignore", "Sparse")

    def upload(self, array: NDArray[Any]) -> Any:
        return self.torch.from_numpy(array).cuda()

    def wait(self) -> None:
        self.torch.cuda.synchronize()

    def sort(self, x: Any) -> Any:
        return self.torch.sort(x)

    def csr(self, values: Any, columns: Any, starts: Any, side: int) -> Any:
        return self.torch.sparse_csr_tensor(starts, columns, values, (side, side))

    def bincount(self, bins: Any) -> Any:
        return self.torch.bincount(bins, minlength=BINS)

    def scatter_add(self, bins: Any, values: Any) -> Any:
        return values.new_zeros(BINS).index_add_(0, bins, values)

    def correlate(self, image: Any, weights: Any) -> Any:
        return self.torch.nn.functional.conv2d(image[None, None], weights[None, None])

    def dilate(self, image: Any, side: int) -> Any:
        return self.torch.nn.functional.max_pool2d(image[None], side, stride=1)

    def box_mean(self, image: Any, side: int) -> Any:
        return self.torch.nn.functional.avg_pool2d(image[None], side, stride=1)


def problems(peer: Host, side: int) -> dict[str, Callable[[], Any]]:
    count = side * side
    random = np.random.default_rng(0)
    x, y = (peer.upload(random.random(count, np.float32) + np.float32(0.5)) for _ in range(2))
    bins = peer.upload(random.integers(0, BINS, count, np.int32))
    a, b = (each[: count // 4].reshape(side // 2, side // 2) for each in (x, y))

    def times_vector(columns: NDArray[Any]) -> Callable[[], Any]:
        rows, length = columns.shape
        starts = peer.upload(np.arange(0, columns.size + 1, length, dtype=np.int32))
        flat = peer.upload(columns.astype(np.int32).reshape(-1))
        matrix, vector = peer.csr(x[: columns.size], flat, starts, rows), y[:rows]
        return lambda: matrix @ vector

    image = x.reshape(side, side)
    small, large = (y[: length * length].reshape(length, length) for length in (5, 15))
    grid = np.arange(count // 16)[:, None]
    return {
        "sort": lambda: peer.sort(x),
        "argsort_and_take": lambda: x[x.argsort(stable=True)],
        "sort_rows": lambda: peer.sort(x.reshape(-1, 1024)),
        "sort_short_rows": lambda: peer.sort(x.reshape(-1, 16)),
        "sparse_random": times_vector(random.integers(0, count // 32, (count // 32, 32))),
        "sparse_stencil": times_vector((grid + [-side // 4, -1, 0, 1, side // 4]) % grid.size),
        "matmul": lambda: a @ b,
        "bincount": lambda: peer.bincount(bins),
        "scatter_add": lambda: peer.scatter_add(bins, x),
        "correlate_5x5": lambda: peer.correlate(image, small),
        "correlate_15x15": lambda: peer.correlate(image, large),
        "dilate_5x5": lambda: peer.dilate(image, 5),
        "box_mean_15x15": lambda: peer.box_mean(image, 15),
    }


def microseconds(peer: Host, evaluate: Callable[[], Any], kind: str) -> float:
    def batch(count: int) -> float:
        begin = time.perf_counter()
        for _ in range(count):
            evaluate()
        peer.wait()
        return (time.perf_counter() - begin) / count

    batch(1)
    count = math.ceil(worker.BATCH_SECONDS[kind] / batch(1))
    return 1e6 * statistics.median(batch(count) for _ in range(worker.BATCHES))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.peers.routines", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="kiln-bench's folder")
    parser.add_argument("--only", default="*", help="names of rows, with commas between")
    options = parser.parse_args()

    run = run_kiln_bench(options.build.resolve(), "routines", "--only", options.only)
    peer = PyTorch() if run["kind"] == "gpu" else Host()
    posed = problems(peer, SIDES[run["kind"]])
    lines = []
    for row in run["tables"]["routines"]:
        times = {peer.name: microseconds(peer, posed[row["name"]], run["kind"])}
        if row["CLBlast us"] is not None:
            times["CLBlast"] = row["CLBlast us"]
        lines += [
            [row["name"], name, f"{row['us']:.0f}", f"{theirs:.0f}", f"{theirs / row['us']:.2f}"]
            for name, theirs in times.items()
        ]
    print(f"{run['device']}.\n")
    print(report.markdown_table(["", "Peer", "Kiln, µs", "Peer, µs", "Peer / Kiln"], lines))


if __name__ == "__main__":
    main()
