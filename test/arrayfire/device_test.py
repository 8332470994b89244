import ctypes
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import arrayfire as af
import numpy as np
from client import (
    ARG,
    BACKEND,
    NOT_SUPPORTED,
    ONEAPI,
    OPENCL,
    Case,
    ask,
    call,
    device,
    library,
    make,
    sample,
    status,
)

ROOT = Path(__file__).parents[2]
NO_SUCH_BACKEND, BACKEND_MISMATCH = 501, 503
F32 = np.dtype("f4")


def launches():
    class Statistics(ctypes.Structure):
        _fields_ = (("launches", ctypes.c_int64), ("others", ctypes.c_int64 * 23))

    library.kiln_get_statistics.restype = Statistics
    return library.kiln_get_statistics().launches


class Devices(Case):
    def test_backends(self):
        self.assertEqual(ask("af_get_active_backend", ctypes.c_int), BACKEND)
        self.assertEqual(ask("af_get_backend_id", ctypes.c_int, device(sample(2))), BACKEND)
        self.assertTrue(ask("af_get_available_backends", ctypes.c_int) & BACKEND)
        self.assertEqual(status("af_set_backend", 2), NO_SUCH_BACKEND)
        self.assertEqual(status("af_set_device", af.get_device_count()), ARG)
        self.assertIn(af.device_info()["device"], af.info_str())
        self.assertEqual(af.get_version(), (3, 10, 0))

    def test_the_default_is_opencl(self):
        program = "import arrayfire; assert arrayfire.get_active_backend() == 'opencl'"
        subprocess.run(["env", "-u", "KILN_DEVICE", sys.executable, "-c", program], check=True)

    if BACKEND == ONEAPI:

        def test_switching_backends(self):
            x = sample(3)
            ours = device(x)
            call("af_set_backend", OPENCL)
            self.addCleanup(call, "af_set_backend", BACKEND)
            theirs = device(x)
            self.close(af.sum(theirs), x.sum())
            self.refused(BACKEND_MISMATCH, "af_add", ours, theirs, False)
            call("af_set_backend", BACKEND)
            self.close(af.sum(ours), x.sum())

    def test_events(self):
        event = ctypes.c_void_p(ask("af_create_event", ctypes.c_void_p))
        for step in ("mark", "enqueue_wait", "block", "delete"):
            self.assertEqual(status(f"af_{step}_event", event), 0)
        self.assertEqual(status("af_mark_event", None), ARG)

    def test_a_python_expression_is_one_kernel(self):
        x = sample(40, 30)
        a, before = device(x), launches()
        e = af.exp(a[1:, ::-1] - af.tile(af.max(a[1:, ::-1], 0), 39))
        result = e / af.tile(af.sum(e, 0), 39)
        af.eval(result)
        self.assertEqual(launches() - before, 1)
        self.expect(result, np.exp(x[1:, ::-1]) / np.exp(x[1:, ::-1]).sum(0))


class Memory(Case):
    def test_usage(self):
        af.sync()
        before = af.device_mem_info()["lock"]
        pointer = ctypes.c_void_p(ask("af_alloc_device_v2", ctypes.c_void_p, 1 << 20))
        self.assertGreaterEqual(af.device_mem_info()["lock"]["bytes"], before["bytes"] + (1 << 20))
        call("af_free_device_v2", pointer)
        af.device_gc()
        self.assertEqual(af.device_mem_info(), {"alloc": before, "lock": before})

    def test_a_device_pointer_is_the_arrays_alone(self):
        x = sample(5)
        a = device(x)
        alias = af.Array(a)
        pointers = [ask("af_get_device_ptr", ctypes.c_void_p, each) for each in (a, a, alias)]
        self.assertEqual(pointers[0], pointers[1])
        self.assertNotEqual(pointers[0], pointers[2])
        self.assertTrue(af.is_locked_array(a))
        self.expect(make("af_device_array", ctypes.c_void_p(pointers[0]), 1, (5,), F32), x)

    if BACKEND == OPENCL:

        def test_writing_through_a_device_pointer(self):
            x, y = sample(5), sample(5, seed=1)
            a = device(x)
            earlier, none = a + 1, ctypes.c_size_t(0)
            buffer = ctypes.c_void_p(ask("af_get_device_ptr", ctypes.c_void_p, a))
            copy = a.copy()
            queue = ctypes.c_void_p(ask("afcl_get_queue", ctypes.c_void_p, False))
            size, data = ctypes.c_size_t(y.nbytes), ctypes.c_void_p(y.ctypes.data)
            write = library.clEnqueueWriteBuffer
            self.assertEqual(write(queue, buffer, 1, none, size, data, 0, None, None), 0)
            af.unlock_array(a)
            self.expect(a + 1, y + 1)
            self.expect(earlier, x + 1)
            self.expect(copy, x)


class Names(Case):
    def test_the_manual_says_what_is_supported(self):
        def names(text):
            return set(re.findall(r"\baf(?:cl|cu)?_[a-z0-9_A-Z]+(?=[`(])", text))

        manual = (ROOT / "docs/arrayfire.md").read_text()
        _, supported, unsupported = map(names, re.split(r"### (?:Not s|S)upported\n", manual))
        self.assertEqual(supported, names((ROOT / "frontends/arrayfire/arrayfire.h").read_text()))
        self.assertEqual(sum(name.startswith("af_") for name in supported | unsupported), 499)
        for name in unsupported:
            self.refused(NOT_SUPPORTED, name)
        for name in supported:
            self.assertTrue(hasattr(library, name), name)

    def test_null_arguments_never_crash(self):
        header = (ROOT / "frontends/arrayfire/arrayfire.h").read_text()
        for name, parameters in re.findall(r"af_err (af_\w+)\(([^)]*af_array[^)]*)\)", header):
            zeros = [
                0.0 if re.match(r"\s*(double|float) \w", each) else 0
                for each in parameters.split(",")
            ]
            self.assertEqual(status(name, *zeros) == 0, name == "af_release_array", name)


class Settings(Case):
    def test_the_kernel_cache_folder(self):
        def folder():
            length = ctypes.c_size_t(ask("af_get_kernel_cache_directory", ctypes.c_size_t, None))
            text = ctypes.create_string_buffer(length.value + 1)
            call("af_get_kernel_cache_directory", ctypes.byref(length), text)
            return text.value

        with tempfile.TemporaryDirectory() as path:
            self.addCleanup(call, "af_set_kernel_cache_directory", folder(), 1)
            call("af_set_kernel_cache_directory", path.encode(), 1)
            self.assertEqual(folder(), path.encode())
            # On PoCL the entries are written as a process ends.
            program = (
                "import sys, arrayfire as af, client\n"
                "client.call('af_set_kernel_cache_directory', sys.argv[1].encode(), 1)\n"
                "assert abs(af.sum(af.cbrt(af.constant(8, 3))) - 6) < 1e-5"
            )
            here = Path(__file__).parent
            subprocess.run([sys.executable, "-B", "-c", program, path], check=True, cwd=here)
            self.assertTrue(any(each.is_file() for each in Path(path).rglob("*")))

    def test_pinned_memory(self):
        x = sample(3)
        pinned = ctypes.c_void_p(ask("af_alloc_pinned", ctypes.c_void_p, x.nbytes))
        call("af_get_data_ptr", pinned, device(x))
        self.expect(make("af_create_array", pinned, 1, (3,), F32), x)
        call("af_free_pinned", pinned)
