"""Where the workflow, its environments, its profiles and the example are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = PACKAGE / "bundled"

# A wheel carries them inside the package, in the layout that they have in a clone.
ROOT = _INSTALLED if _INSTALLED.is_dir() else PACKAGE.parents[1]
