# cython: language_level=3
"""What the kernels have in common. Each array is passed as its address."""

from libc.stdint cimport int32_t

ctypedef int (*kernel)(void**) except -1


def run(size_t table, size_t count):
    """Call each function of a table on its arguments."""
    cdef void** entries = <void**> table
    cdef size_t row
    for row in range(count):
        (<kernel> entries[2 * row])(<void**> entries[2 * row + 1])


def sort(size_t sources, size_t count, size_t starts, size_t order):
    """A stable counting sort, given the rank at which each source starts. It uses up ``starts``."""
    cdef int32_t* source = <int32_t*> sources
    cdef int32_t* rank = <int32_t*> starts
    cdef size_t index
    for index in range(count):
        (<int32_t*> order)[rank[source[index]]] = index
        rank[source[index]] += 1
