"""The kiln command, and .npy files."""

import io
import json
import os
import pickle
import resource
from pathlib import Path

import binding
import numpy as np
import oracle
import pytest

X = np.arange(12, dtype=np.float32).reshape(3, 4)


def saved(array: np.ndarray, version=None) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(text: str, values: bytes = b"") -> bytes:
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode() + values


def header(descr: str = "'<f4'", shape: str = "(3,)") -> bytes:
    return with_header(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}")


def archive() -> bytes:
    file = io.BytesIO()
    np.savez(file, x=X)
    return file.getvalue()


def assert_refused(run, status: int, words: str) -> None:
    assert run.returncode == status, run.stderr
    assert run.stdout == ""
    assert run.stderr.startswith("kiln: ")
    assert run.stderr.count("\n") == 1
    assert words in run.stderr


def statistics_of(run) -> dict:
    assert run.returncode == 0, run.stderr
    return json.loads(run.stderr.splitlines()[-1])


@pytest.fixture(autouse=True)
def x_file(kiln):
    np.save("x.npy", X)


# ---- Arguments and output ----


def test_devices(kiln):
    run = kiln("devices")
    assert run.returncode == 0
    (default,) = (line for line in run.stdout.splitlines() if "[default]" in line)
    assert binding.device().name.decode() in default


def test_a_machine_with_no_device(kiln):
    no_platforms = str(binding.BUILD / "libno_platforms.so")
    no_drivers = {"LD_PRELOAD": no_platforms, "ZE_ENABLE_ALT_DRIVERS": os.devnull}
    assert_refused(kiln("devices", environment=no_drivers), 1, "device")
    assert_refused(kiln("eval", "x", "x=x.npy", environment=no_drivers), 1, "device")


def test_results_go_to_their_files(kiln):
    run = kiln("eval", "-o", "a.npy", "-x*k, x[0] + z", "x=x.npy", "k=-2", "z=1j", "-o", "b.npy")
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
    assert Path("a.npy").read_bytes() == saved(X * 2)
    assert Path("b.npy").read_bytes() == saved(X[0] + 1j)


def test_printing(kiln):
    np.save("h.npy", np.array([0.1, 65504, -np.inf, np.nan], np.float16))
    np.save("long.npy", np.arange(2000, dtype=np.int16) - 5)
    formula = "x, h, long, [[True], [False]], [1e-7, 1/3], [1 - 2.5j], [2**64 - 1], []"
    assert kiln("eval", formula, "x=x.npy", "h=h.npy", "long=long.npy").stdout.splitlines() == [
        "[[ 0.0  1.0  2.0  3.0]",
        " [ 4.0  5.0  6.0  7.0]",
        " [ 8.0  9.0 10.0 11.0]]",
        "[    0.1 65504.0    -inf     nan]",
        "[  -5   -4   -3 ... 1992 1993 1994]",
        "[[ True]",
        " [False]]",
        "[             1e-07 0.3333333333333333]",
        "[1.0-2.5j]",
        "[18446744073709551615]",
        "[]",
    ]


def test_a_formula_from_a_file_with_many_results(kiln):
    Path("formula.txt").write_text("# a comment\r\n(x[0, 0],)*100\r\n")
    assert kiln("eval", "@formula.txt", "x=x.npy").stdout == "0.0\n" * 100


def test_names_stay_out_of_the_kernel(kiln):
    np.save("x.npy", X)
    formula = "discard_me = get_global_size*__private; discard_me + 1"
    run = kiln("eval", formula, "get_global_size=x.npy", "__private=2", "--dump")
    assert run.returncode == 0
    assert "kernel void" in run.stderr or "OpEntryPoint" in run.stderr
    assert not any(name in run.stderr for name in ("discard_me", "get_global_size", "__private"))


def test_statistics_and_the_disk_cache(kiln, tmp_path):
    command = ("eval", "x*2 + 1", "x=x.npy", "--stats")
    cache = {"KILN_CACHE_DIR": str(tmp_path / "cache")}
    first = statistics_of(kiln(*command, environment=cache))
    assert (first["launches"], first["compiles"], first["disk_hits"]) == (1, 1, 0)
    assert first["peak_bytes"] >= 2 * X.nbytes

    run = kiln(*command, "--repeat", "3", "--dump", environment=cache)
    second = statistics_of(run)
    assert (second["launches"], second["compiles"], second["disk_hits"]) == (1, 0, 1)
    assert second["peak_bytes"] == first["peak_bytes"]
    assert min(second["seconds"], second["first_seconds"]) > 0
    assert "kernel" in run.stderr.lower()
    assert statistics_of(kiln(*command, "--no-fusion"))["launches"] == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "expected"),
        ("evaluate x", "unknown command"),
        ("devices all", "no arguments"),
        ("eval", "needs a formula"),
        ("eval --stat x", "unknown option"),
        ("eval x x=x.npy --fast", "unknown option"),
        ("eval x x.npy", "NAME=FILE.npy"),
        ("eval x x=", "no file"),
        ("eval x x=1 x=2", "twice"),
        ("eval x x=1 -o", "needs a value"),
        ("eval x x=1 --repeat 0", "1 or more"),
        ("eval x x=1 --repeat=2x", "1 or more"),
        ("eval x,x x=x.npy -o a.npy", "2 results"),
        ("eval x,x x=x.npy -o a.npy -o a.npy", "two results"),
    ],
)
def test_wrong_usage(kiln, arguments, words):
    assert_refused(kiln(*arguments.split()), 2, words)
    assert os.listdir() == ["x.npy"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("x,x+y -o b.npy", "column 5"),
        ("x,y y=absent.npy -o b.npy", "absent.npy: No such file"),
        ("x,y y=. -o b.npy", "Is a directory"),
        ("x,x -o b.npy --device opencl:99", "opencl:99"),
        ("x,x -o absent/b.npy", "absent/b.npy"),
        ("x,x -o /dev/full", "No space"),
        ("x,x[[7]] -o b.npy", "out of range"),
        ("@absent.txt", "absent.txt"),
    ],
)
def test_a_failure_touches_no_output(kiln, arguments, words):
    Path("a.npy").write_text("old")
    assert_refused(kiln("eval", "-o", "a.npy", *arguments.split(), "x=x.npy"), 1, words)
    assert Path("a.npy").read_text() == "old"
    assert sorted(os.listdir()) == ["a.npy", "x.npy"]


def test_a_write_that_is_cut_short_leaves_no_file(kiln, tmp_path_factory):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    np.save("large.npy", np.zeros(10_000))
    # A build that counts lines would have its own files cut short too.
    apart = {"GCOV_PREFIX": str(tmp_path_factory.mktemp("counts")), "GCOV_ERROR_FILE": os.devnull}
    arguments = ["eval", "x", "x=large.npy", "-o", "out.npy"]
    run = kiln(*arguments, environment=apart, preexec_fn=limit_file_size)
    assert_refused(run, 1, "out.npy")
    assert sorted(os.listdir()) == ["large.npy", "x.npy"]


def test_outputs_keep_links_and_modes_and_may_replace_inputs(kiln):
    Path("link.npy").symlink_to("x.npy")
    Path("x.npy").chmod(0o640)
    assert kiln("eval", "x*2 + 1", "x=x.npy", "-o", "link.npy").returncode == 0
    assert Path("link.npy").is_symlink()
    assert Path("x.npy").stat().st_mode & 0o777 == 0o640
    assert Path("x.npy").read_bytes() == saved(X * 2 + 1)


def test_pipes(kiln):
    run = kiln("eval", "x", "x=/dev/stdin", "-o", "/dev/stdout", input=saved(X), text=False)
    assert run.stdout == saved(X)


# ---- Files ----


def test_every_type_version_and_order(kiln):
    files = [
        (np.arange(-3, 21).reshape(2, 3, 4) * (1 + 2j * (dtype.kind == "c"))).real.astype(dtype)
        for dtype in binding.DTYPES
    ]
    files += [X.astype(np.complex64) * (1 + 2j), np.float32(3), np.zeros((0, 3), np.int8)]
    files = [np.asarray(x).astype(x.dtype.newbyteorder(order)) for x in files for order in "<>"]
    files += [np.asfortranarray(X), np.asfortranarray(np.arange(24.0).reshape(2, 3, 4), ">f8")]
    for place, x in enumerate(files):
        Path(f"{place}.npy").write_bytes(saved(x, (1 + place % 3, 0)))

    places = range(len(files))
    inputs = [f"x{place}={place}.npy" for place in places]
    outputs = [word for place in places for word in ("-o", f"{place}.npy")]
    run = kiln("eval", ", ".join(f"x{place}" for place in places), *inputs, *outputs)
    assert run.returncode == 0, run.stderr
    for place, x in enumerate(files):
        assert not oracle.difference(np.load(f"{place}.npy"), x.astype(x.dtype.newbyteorder("=")))


def test_headers_of_other_writers(kiln):
    text = '{"shape":(3L,),"fortran_order":False,"descr":"|b1"}'
    Path("odd.npy").write_bytes(with_header(text, b"\0\1\xff and more"))
    assert kiln("eval", "x", "x=odd.npy", "-o", "out.npy").returncode == 0
    assert Path("out.npy").read_bytes() == saved(np.array([False, True, True]))


BAD_FILES = {
    "empty": b"",
    ".npz": archive(),
    "text file": b"1.0,2.0\r\n3.0,4.0\r\n",
    "a text file": b"PKa,PKb\n1,2\n",
    "line ends": saved(X).replace(b"\n", b"\r\n"),
    "pickle": pickle.dumps(X),
    "magic": bytes(range(64)),
    "version is 4.0": b"\x93NUMPY\4\0" + bytes(64),
    "inside its header": saved(X)[:40],
    "needs 48 bytes of values, and it has 47": saved(X)[:-1],
    "needs 4000000000000 bytes": header(shape="(1000000000000,)"),
    "limit is 1048576": b"\x93NUMPY\2\0\xff\xff\xff\xff",
    "too large": header(shape="(4294967296, 4294967296)"),
    "8 axes": saved(np.zeros((1,) * 9)),
    "0 or more": header(shape="(-1,)"),
    "no 'shape'": with_header("{'descr': '<f4', 'fortran_order': False}"),
    "Python objects": header("'|O'"),
    "strings": saved(np.array(["a"])),
    "records": saved(np.zeros(2, [("a", "f4")])),
}


@pytest.mark.parametrize("words", BAD_FILES)
def test_bad_files_are_named_for_what_they_are(kiln, words):
    Path("bad.npy").write_bytes(BAD_FILES[words])
    run = kiln("eval", "x", "x=bad.npy")
    assert_refused(run, 1, words)
    assert "bad.npy" in run.stderr
