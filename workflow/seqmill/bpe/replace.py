"""Apply one merge to the corpus along a position list, and count the tokens next to it.

A long list is split into tasks. The thread of the merge loop runs the first, and all threads claim
the others one by one, so a worker that has no core to run on holds nobody up.
"""

from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.intrinsics import atomic_add, atomic_read, atomic_write, prefetch, sleep
from seqmill.base.kernels import inline, kernel
from seqmill.bpe.corpus import SlotCorpus

NO_LIST = -1
BEFORE, AFTER = 0, 1

# One merge, and the part of a position list in which to make it.
TASK = np.dtype(
    [
        ("left", np.int64),
        ("right", np.int64),
        ("token", np.int64),  # what the two become
        ("left_width", np.int64),  # in slots
        ("width", np.int64),  # of the new token
        ("listed", np.int64),  # if not, every slot from start to stop is tried
        ("start", np.int64),  # the list is positions[start:stop]
        ("stop", np.int64),
        ("shift", np.int64),  # how far past the pair's first slot the list points
        ("output", np.int64),  # where in positions to list the new token, or NO_LIST
        ("replacements", np.int64),  # result: how many were made, without weights
        ("distinct", np.int64),  # result: the entries used in `SharedState.neighbours`
    ]
)

# Indexes in `SharedState.atomics`: whether the epoch is to go on, and two counts of the tasks
# after the first.
RUNNING, _UNCLAIMED, _UNFINISHED = 0, 1, 2

_BLOCK = 32
_PREFETCH_AHEAD = 64
_SPINS = 200_000  # about 50 microseconds
_SLEEP_MICROSECONDS = 50


class SharedState(NamedTuple):
    """The arrays through which threads share a merge. The first three have a row for each task.

    A neighbour is `2 * token + side`, where the side is BEFORE or AFTER the replaced pair.
    """

    tasks: Array  # of TASK
    neighbour_counts: Array  # for each neighbour, its weighted count; all zero between merges
    neighbours: Array  # those whose count is not zero, so that nothing scans all the counts
    atomics: Array  # RUNNING, _UNCLAIMED and _UNFINISHED
    min_task_size: int  # see `Sizing`


def make_shared_state(threads: int, tokens: int, min_task_size: int) -> SharedState:
    return SharedState(
        tasks=np.zeros(threads, TASK),
        neighbour_counts=np.zeros((threads, 2 * tokens), np.int64),
        neighbours=np.zeros((threads, 2 * tokens + 1), np.uint32),
        atomics=np.zeros(3, np.int64),
        min_task_size=min_task_size,
    )


@kernel
def replace_pair(corpus: SlotCorpus, positions: Array, shared: SharedState) -> None:
    """Replace the pair that `shared.tasks[0]` describes, wherever its list finds it in the corpus.

    Lists the new token's positions at the task's `output`. Leaves the totals of all threads in
    row 0 of `shared`.
    """
    task_count = _split_task(positions, shared.tasks, shared.min_task_size)
    if task_count > 1:
        atomic_write(shared.atomics, _UNFINISHED, task_count - 1)
        atomic_write(shared.atomics, _UNCLAIMED, task_count - 1)
    _run_task(corpus, positions, shared, np.int64(0))  # a literal 0 would compile a second copy
    if task_count > 1:
        run_tasks(corpus, positions, shared, np.int64(_UNFINISHED))
    for row in range(1, task_count):
        _collect_results(positions, shared, row)


@kernel
def run_tasks(
    corpus: SlotCorpus, positions: Array, shared: SharedState, until_zero: int | np.int64
) -> None:
    """Claim and run tasks, or wait for some, until `shared.atomics[until_zero]` is zero."""
    atomics = shared.atomics
    idle = 0
    while atomic_read(atomics, until_zero):
        row = atomic_add(atomics, _UNCLAIMED, -1) if atomic_read(atomics, _UNCLAIMED) > 0 else 0
        if row > 0:
            _run_task(corpus, positions, shared, row)
            atomic_add(atomics, _UNFINISHED, -1)
            idle = 0
        elif idle < _SPINS:
            idle += 1
        else:
            sleep(_SLEEP_MICROSECONDS)


@inline
def _split_task(positions: Array, tasks: Array, min_task_size: int) -> int:
    """Split `tasks[0]` over the first rows of `tasks`, and return the number of rows used.

    Cuts fall between positions more than the new token's width apart. Some token that this merge
    leaves alone then lies between two tasks, and neither reads a slot that the other writes.
    """
    start, stop = tasks[0].start, tasks[0].stop
    wanted = min(len(tasks), (stop - start) // min_task_size) if tasks[0].listed else 1
    for row in range(1, wanted):
        last = tasks[row - 1]
        cut = max(start + (stop - start) * row // wanted, last.start + 1)
        while cut < stop and positions[cut] <= positions[cut - 1] + last.width:
            cut += 1
        if cut == stop:
            return row
        tasks[row] = last
        tasks[row].start = last.stop = cut
        if last.output != NO_LIST:
            tasks[row].output += cut - last.start
    return max(wanted, 1)


@kernel
def _run_task(
    corpus: SlotCorpus, positions: Array, shared: SharedState, row: int | np.int64
) -> None:
    """Make the replacements of `shared.tasks[row]`, and leave the results in that row."""
    slots, weights = corpus
    task, counts, neighbours = (
        shared.tasks[row],
        shared.neighbour_counts[row],
        shared.neighbours[row],
    )
    left, right, token = task.left, task.right, task.token
    left_width, width = task.left_width, task.width
    listed, stop, shift, output = task.listed, task.stop, task.shift, task.output
    hits = np.empty(_BLOCK, np.int64)
    replacements = distinct = 0
    for block in range(task.start, stop, _BLOCK):
        # First find the pair, without a branch, so that many reads can be under way at once.
        found = 0
        for i in range(block, min(block + _BLOCK, stop)):
            at = i
            if listed:
                prefetch(slots, positions[np.uint64(min(i + _PREFETCH_AHEAD, stop - 1))])
                at = max(positions[np.uint64(i)] - shift, 0)
            hits[np.uint64(found)] = at
            found += (slots[np.uint64(at)] == left) & (slots[np.uint64(at + left_width)] == right)

        for i in range(found):
            at = hits[i]
            if slots[np.uint64(at)] != left:  # in `a a a`, the first replacement undoes the second
                continue
            before, after = slots[np.uint64(at - 1)], slots[np.uint64(at + width)]
            weight = weights[at] if len(weights) else 1
            distinct = _count_neighbour(
                counts, neighbours, distinct, 2 * max(before, ~before) + BEFORE, weight
            )
            distinct = _count_neighbour(counts, neighbours, distinct, 2 * after + AFTER, weight)
            slots[np.uint64(at)] = token
            slots[np.uint64(at + left_width)] = slots[np.uint64(at + width - 1)] = ~token
            if output != NO_LIST:
                positions[np.uint64(output + replacements)] = at
            replacements += 1
    task.replacements, task.distinct = replacements, distinct


@inline
def _count_neighbour(
    counts: Array, neighbours: Array, distinct: int, neighbour: int, weight: int
) -> int:
    """Add `weight` to a neighbour's count, and return the new number of distinct neighbours."""
    so_far: int = counts[np.uint64(neighbour)]
    counts[np.uint64(neighbour)] = so_far + weight
    neighbours[np.uint64(distinct)] = neighbour
    return distinct + (so_far == 0)


@inline
def _collect_results(positions: Array, shared: SharedState, row: int) -> None:
    """Move a task's neighbour counts and output positions onto those of task 0."""
    whole, task = shared.tasks[0], shared.tasks[row]
    if whole.output != NO_LIST:
        source, target = positions[task.output :], positions[whole.output + whole.replacements :]
        for i in range(task.replacements):
            target[i] = source[i]
    whole.replacements += task.replacements
    counts, neighbours, distinct = (
        shared.neighbour_counts[0],
        shared.neighbours[0],
        whole.distinct,
    )
    for neighbour in shared.neighbours[row, : task.distinct]:
        distinct = _count_neighbour(
            counts, neighbours, distinct, neighbour, shared.neighbour_counts[row, neighbour]
        )
        shared.neighbour_counts[row, neighbour] = 0
    whole.distinct = distinct
