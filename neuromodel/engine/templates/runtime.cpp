// The loop over time steps, and the few kernels that do not depend on a model's equations.
#include <time.h>

// As CLOCK and TASK in loop.py. A clock has either a time step or a list of times, which ends with infinity.
struct Clock {
    int64_t* step;
    double *t, *times;
    int64_t count;
    double dt;
    int64_t due;
    void set(int64_t to) { *step = to, *t = times ? times[to] : to * dt; }
};
struct Task {
    int (*kernel)(void**);
    void** arguments;
    int64_t clock;
};
struct Loop {
    Clock* clocks;
    int64_t clock_count;
    Task* tasks;
    int64_t task_count;
    double tolerance, start, stop;
};
enum { FINISHED = -1, PAUSED = -2, STARTING = -3 };

// A conductance that decays ends among the denormal numbers, on which some processors are a hundred times slower.
struct DenormalsAsZero {
#ifdef __SSE2__
    const unsigned before = __builtin_ia32_stmxcsr();
    DenormalsAsZero() { __builtin_ia32_ldmxcsr(before | 0x8040); }
    ~DenormalsAsZero() { __builtin_ia32_ldmxcsr(before); }
#endif
};

static double seconds() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

// Run from `start` to `stop`. Returns FINISHED; or PAUSED, twenty times a second, so that Python can answer Ctrl-C;
// or the number of a task that needs Python. `next` is STARTING, PAUSED, or the task at which to go on.
extern "C" int64_t advance(const Loop* loop, int64_t next) {
    const DenormalsAsZero flushing;
    Clock *const clocks = loop->clocks, *const end = clocks + loop->clock_count;
    if (next == STARTING) {
        const double from = loop->start - loop->tolerance;
        for (Clock* clock = clocks; clock < end; clock++)
            clock->set(clock->times ? first_from(clock->times, clock->count, from) - clock->times
                                    : int64_t(__builtin_ceil(from / clock->dt)));
    }
    double began = 0;
    for (int64_t ticks = 1;; ticks++) {
        if (next < 0) {
            double now = __builtin_inf();
            for (Clock* clock = clocks; clock < end; clock++) now = *clock->t < now ? *clock->t : now;
            if (now >= loop->stop - loop->tolerance) return FINISHED;
            for (Clock* clock = clocks; clock < end; clock++) clock->due = *clock->t - now < loop->tolerance;
            next = 0;
        }
        for (; next < loop->task_count; next++) {
            const Task& task = loop->tasks[next];
            if (clocks[task.clock].due && (!task.kernel || task.kernel(task.arguments) == FULL)) return next;
        }
        for (Clock* clock = clocks; clock < end; clock++)
            if (clock->due) clock->set(*clock->step + 1);
        next = PAUSED;
        if (ticks == 16) began = seconds();
        else if (ticks % 16 == 0 && seconds() - began > 0.05) return PAUSED;
    }
}

INLINE int64_t number(void* argument) { return *static_cast<int64_t*>(argument); }

// Arguments: a table of steps and cells, the step, an event space, its cells, and the first and last+1 to watch.
extern "C" int watch(void** arguments) {
    Table* table = static_cast<Table*>(arguments[0]);
    const int64_t start = number(arguments[4]);
    const Events events(static_cast<int32_t*>(arguments[2]), number(arguments[3]), start, number(arguments[5]));
    if (!table->takes(events.size())) return FULL;
    for (const int32_t cell : events) {
        table->column<int64_t>(0)[table->used] = number(arguments[1]);
        table->column<int32_t>(1)[table->used++] = cell - start;
    }
    return DONE;
}

// Arguments: a table of steps and values, the step, the steps between samples, a variable, the bytes in one of its
// values, the cells, and their number.
extern "C" int sample(void** arguments) {
    Table* table = static_cast<Table*>(arguments[0]);
    const int64_t step = number(arguments[1]), bytes = number(arguments[4]), count = number(arguments[6]);
    if (step % number(arguments[2])) return DONE;
    if (!table->takes(1)) return FULL;
    const int64_t* cells = static_cast<int64_t*>(arguments[5]);
    char* row = table->column<char>(1) + table->used * count * bytes;
    for (int64_t index = 0; index < count; index++)
        __builtin_memcpy(row + index * bytes, static_cast<char*>(arguments[3]) + cells[index] * bytes, bytes);
    table->column<int64_t>(0)[table->used++] = step;
    return DONE;
}

extern "C" void count(const int32_t* keys, int32_t size, int32_t* counts) {
    for (int32_t index = 0; index < size; index++) counts[keys[index]]++;
}

// A stable counting sort of `items` (or of 0, 1, 2... if null) by their keys. `ranks` gives where each key starts, and
// is used up.
extern "C" void sort(const int32_t* items, int32_t size, const int32_t* keys, int32_t* ranks, int32_t* sorted) {
    for (int32_t index = 0; index < size; index++) {
        const int32_t item = items ? items[index] : index;
        sorted[ranks[keys[item]]++] = item;
    }
}
