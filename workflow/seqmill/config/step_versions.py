"""The version of each step. A run rebuilds whatever an earlier version of a step has made.

Raise a number when the step gives other bytes for the same input and settings, and only then.
`tests/unit/test_step_versions.py` fails until you do.
"""

STEP_VERSIONS = {
    "count_groups": 1,
    "assign_groups": 1,
    "extract": 1,
    "leakage": 1,
    "index_records": 1,
    "count": 1,
    "fetch": 1,
    "train": 1,
    "encode": 1,
    "index_tokens": 1,
    "stats": 1,
    "export": 1,
    "dataset_card": 1,
    "report": 1,
    "cleanup": 1,
    "manifest": 1,
}
