"""The script that every rule runs: `python run_step.py STEP SETTINGS --name value ...`.

It loads the package from its own folder, so that a rule's conda environment sees seqmill and
none of the other packages that are installed beside it.
"""

import importlib.util
import os
import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    # No step uses these libraries' thread pools, which would size themselves to the machine.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[variable] = "1"
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    os.environ["JE_ARROW_MALLOC_CONF"] = "background_thread:false"

    spec = importlib.util.spec_from_file_location(
        "seqmill", Path(__file__).with_name("__init__.py")
    )
    assert spec is not None and spec.loader is not None
    sys.modules["seqmill"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["seqmill"])
    sys.exit(import_module("seqmill.steps.job").main(sys.argv[1:]))
