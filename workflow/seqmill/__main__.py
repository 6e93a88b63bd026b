import sys

from seqmill.cli import main

sys.exit(main())
