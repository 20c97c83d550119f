// What the loop and every kernel share. No C++ library is included: each would add to every compilation.
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

// A kernel returns DONE, or else FULL before it has done anything: its table is then enlarged, and it is called
// again.
enum { DONE, FULL };

// The header of a Table in tables.py.
struct Table {
    int64_t used, room;
    void* columns[];
    bool takes(int64_t rows) const { return used + rows <= room; }
    template <class T> T* column(int index) const { return static_cast<T*>(columns[index]); }
};

// The first entry of an ascending array that is not below a value.
template <class T, class V> INLINE const T* first_from(const T* first, int64_t count, V value) {
    while (count > 0) {
        const int64_t half = count / 2;
        if (first[half] < value) first += half + 1, count -= half + 1;
        else count = half;
    }
    return first;
}

// The cells from `start` to `stop` that have an event now. An event space lists them in order, and ends with
// their number.
struct Events {
    const int32_t *first, *last;
    Events(const int32_t* space, int64_t cells, int64_t start, int64_t stop) : first(space), last(space + space[cells]) {
        if (start > 0) first = first_from(first, last - first, start);
        if (stop < cells) last = first_from(first, last - first, stop);
    }
    const int32_t* begin() const { return first; }
    const int32_t* end() const { return last; }
    int64_t size() const { return last - first; }
};
