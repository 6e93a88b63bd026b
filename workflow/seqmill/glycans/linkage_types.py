"""Linkage types, such as `b1-4`, by id. Shards store the ids, so only ever add to the end."""

NONE, OTHER, UNCERTAIN_PARENT, REPEAT, BRIDGE = range(5)

NAMES = ["none", "other", "uncertain parent", "repeat", "bridge"] + [
    f"{anomer}{child}-{parent}" for anomer in "ab?" for child in "12?" for parent in "123456789?"
]
IDS = {name: number for number, name in enumerate(NAMES)}
