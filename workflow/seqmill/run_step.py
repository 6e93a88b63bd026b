"""The script that runs a job: `python run_step.py OUTDIR KEY name=value ...`.

`KEY` names a job in the settings file, and the values are those of its `at_start` fields.
It loads the package from its own folder, so that a rule's conda environment sees seqmill and
none of the other packages that are installed beside it.
"""

import importlib.util
import os
import signal
import sys

if __name__ == "__main__":
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a job with no traceback
    # No step uses these libraries' thread pools, which would size themselves to the machine.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[variable] = "1"
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    os.environ["JE_ARROW_MALLOC_CONF"] = "background_thread:false"

    package = __file__.removesuffix("run_step.py") + "__init__.py"
    spec = importlib.util.spec_from_file_location("seqmill", package)
    assert spec is not None and spec.loader is not None
    sys.modules["seqmill"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["seqmill"])

    if sys.argv[1] == "--fork-server":
        from seqmill.runner.fork_server import serve

        serve(int(sys.argv[2]))
        os._exit(0)  # the run waits for this, and unloading the libraries takes half a second
    else:
        from seqmill.runner.job import main

        sys.exit(main(sys.argv[1:]))
