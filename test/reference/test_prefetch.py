"""Which of a CPU's kernels ask for memory ahead of their loads, and that those are still right."""

import numpy as np
import oracle
import pytest

ON_A_CPU = {"KILN_DEVICE": "cpu", "KILN_CODEGEN": "opencl-c", "KILN_TARGET": ""}
STEP = "a = maximum(a, roll(a, 1, axis=0) - roll(a, -1, axis=1)); "
RANGE = "a - min(a, axis=-1, keepdims=True)"

ASKING = {
    "stencil": ("a[2:, 1:] - a[:-2, :-1]", (300, 401)),
    "flipped_pixels": ("a[:, ::-1] + 1", (100, 401, 3)),
    "large_row_program": (RANGE, (4200, 1001)),
    "tiles": (STEP * 4 + "a", (700, 701)),
}
NOT_ASKING = {
    "straight_map": ("a + 1", (300, 401)),
    "row_program_in_the_cache": (RANGE, (420, 1001)),
    "skipped_rows": ("max(a[:, :16], axis=2)", (1100, 24, 256)),
}


@pytest.mark.thorough
@pytest.mark.parametrize("name", ASKING | NOT_ASKING)
def test_prefetch(kiln, name):
    formula, shape = (ASKING | NOT_ASKING)[name]
    a = np.random.default_rng(5).integers(1000, size=shape, dtype=np.int32)
    np.save("a.npy", a)
    run = kiln("eval", formula, "a=a.npy", "-o", "result.npy", "--dump", environment=ON_A_CPU)
    assert run.returncode == 0, run.stderr
    assert ("PREFETCH(input0" in run.stderr) == (name in ASKING)
    np.testing.assert_array_equal(np.load("result.npy"), oracle.evaluate(formula, {"a": a})[0])
