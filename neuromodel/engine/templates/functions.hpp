// The operators and functions of Brian2's language, with Python's meaning.

template <class T> constexpr bool whole = T(0.5) == T(0) || T(0.5) == T(1);

template <class To, class From> INLINE To bits_as(From value) {
    To result;
    __builtin_memcpy(&result, &value, sizeof result);
    return result;
}

// One bit for each of 64 bytes that are 0 or 1.
INLINE uint64_t as_bits(const uint8_t* flags) {
    uint64_t bits = 0;
#ifdef __SSE2__
    typedef char Bytes __attribute__((vector_size(16), may_alias));
    for (int part = 0; part < 4; part++) bits |= uint64_t(__builtin_ia32_pmovmskb128(-((const Bytes*) flags)[part])) << 16 * part;
#else
    for (int flag = 0; flag < 64; flag++) bits |= uint64_t(flags[flag]) << flag;
#endif
    return bits;
}

template <class A, class B> INLINE auto divide(A a, B b) {
    if constexpr (whole<A> && whole<B>) return double(a) / b;
    else return a / b;
}

// By zero, whole numbers give zero, as in NumPy: the processor would end the process.
template <class A, class B> INLINE auto modulo(A a, B b) {
    decltype(a + b) rest;
    if constexpr (whole<A> && whole<B>) rest = b == 0 || b == B(-1) ? 0 : a % b;
    else rest = __builtin_fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class A, class B> INLINE auto floor_divide(A a, B b) {
    if constexpr (whole<A> && whole<B>) return b == 0 ? 0 : (a - modulo(a, b)) / b;
    else return __builtin_floor(a / b);
}

// The same as x > limit. A float need not be widened for it, if the limit is first rounded down to a float.
template <class T, class U> INLINE bool exceeds(T x, U limit) { return x > limit; }
INLINE bool exceeds(float x, double limit) {
    const float nearest = limit;
    return x > bits_as<float>(bits_as<int32_t>(nearest) + (nearest > limit) * (limit < 0 ? 1 : -1));
}

template <int exponent, class T> INLINE auto power(T x) {
    if constexpr (exponent < 0) return 1.0 / power<-exponent>(x);
    else if constexpr (exponent == 0) return T(1);
    else if constexpr (exponent % 2) return x * power<exponent - 1>(x);
    else return power<exponent / 2>(x * x);
}

template <class T> INLINE auto b2_abs(T x) {
    if constexpr (whole<T>) return x < 0 ? -x : +x;
    else if constexpr (sizeof(T) == 4) return __builtin_fabsf(x);
    else return __builtin_fabs(x);
}
template <class T> INLINE T b2_clip(T x, double low, double high) { return x < low ? T(low) : x > high ? T(high) : x; }
template <class T> INLINE int32_t b2_sign(T x) { return (x > 0) - (x < 0); }
template <class T> INLINE int32_t b2_int(T x) { return int32_t(x); }
INLINE double b2_exprel(double x) { return x == 0 ? 1 : x > 717 ? __builtin_inf() : __builtin_expm1(x) / x; }
INLINE int64_t b2_timestep(double t, double dt) { return int64_t((t + 1e-3 * dt) / dt); }
// The same for a comparison, such as every refractory cell makes at every step: with no division and no conversion.
INLINE double compared_timestep(double t, double dt) { return __builtin_trunc((t + 1e-3 * dt) * (1 / dt)); }

// For groups in single precision.
template <class T> INLINE T narrow(T x) { return x; }
INLINE float narrow(double x) { return x; }
template <class A, class B, class C> INLINE auto fused(A a, B b, C c) {
#ifdef __FP_FAST_FMAF
    if constexpr (!whole<decltype(a * b + c)>) return __builtin_fmaf(a, b, c);
    else
#endif
    return a * b + c;
}
INLINE float single_sqrt(float x) { return __builtin_sqrtf(x); }
INLINE float single_clip(float x, float low, float high) {
    x = x < low ? low : x;
    return x > high ? high : x;
}

INLINE int64_t timed_row(double t, int64_t rows, double dt, double parts) {
    return int64_t(b2_clip((t / (dt / parts) + 0.5) / parts, 0, rows - 1));
}
INLINE double timed(const double* values, int64_t rows, int64_t, double dt, double parts, double t) {
    return values[timed_row(t, rows, dt, parts)];
}
INLINE double timed(const double* values, int64_t rows, int64_t columns, double dt, double parts, double t, int64_t i) {
    return i < 0 || i >= columns ? __builtin_nan("") : values[timed_row(t, rows, dt, parts) * columns + i];
}

// ---- A call to the C library keeps a loop from being vectorised. These do not, and are as exact to two or three bits.

INLINE double polynomial(double, double last) { return last; }
template <class... Rest> INLINE double polynomial(double x, double first, Rest... rest) {
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    return __builtin_fma(polynomial(x, rest...), x, first);
#else
    return polynomial(x, rest...) * x + first;
#endif
}

// Adding this rounds a number, and leaves the result in its lowest bits.
constexpr double ROUNDER = 0x1.8p52, LN2_HIGH = 0x1.62e42feep-1, LN2_LOW = 0x1.a39ef35793c76p-33;
constexpr double PI = 0x1.921fb54442d18p1;

// exp(x) is (1 + rest) * half * other_half. The power of two comes in halves so that each is in range.
struct Exponential {
    double rest, half, other_half;
    __attribute__((always_inline)) Exponential(double x) {
        x = x < -750 ? -750 : x;
        x = x > 750 ? 750 : x;
        const double k = (x * 0x1.71547652b82fep0 + ROUNDER) - ROUNDER, r = (x - k * LN2_HIGH) - k * LN2_LOW;
        const double first = k * 0.5 + ROUNDER, second = (k - (first - ROUNDER)) + ROUNDER;
        rest = r + r * r * polynomial(r, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880,
                                      1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800);
        half = bits_as<double>((bits_as<uint64_t>(first) + 1023) << 52);
        other_half = bits_as<double>((bits_as<uint64_t>(second) + 1023) << 52);
    }
};
INLINE double vector_exp(double x) {
    const Exponential e(x);
    return (1 + e.rest) * e.half * e.other_half;
}
INLINE double vector_expm1(double x) {
    const Exponential e(x);
    const double scale = e.half * e.other_half;
    return x > 40 ? (1 + e.rest) * e.half * e.other_half : e.rest * scale + (scale - 1);
}
INLINE double vector_exprel(double x) { return x == 0 ? 1 : x > 717 ? __builtin_inf() : vector_expm1(x) / x; }
INLINE double vector_tanh(double x) {
    const double rest = vector_expm1(-2 * b2_abs(x));
    return __builtin_copysign(rest / (rest + 2), x);
}

// x is m * 2^k, with m between the square roots of 1/2 and 2.
INLINE double positive_log(double x) {
    const uint64_t exponent = (bits_as<uint64_t>(x) + (0x3ff0000000000000 - 0x3fe6a09e667f3bcd)) >> 52;
    const double k = bits_as<double>(exponent | bits_as<uint64_t>(ROUNDER)) - (ROUNDER + 1023);
    const double m = bits_as<double>(bits_as<uint64_t>(x) - ((exponent - 1023) << 52)), s = (m - 1) / (m + 1);
    const double series = polynomial(s * s, 1., 1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11, 1. / 13, 1. / 15, 1. / 17, 1. / 19);
    return k * (LN2_HIGH + LN2_LOW) + 2 * s * series;
}
INLINE double vector_log(double x) {
    const double log = positive_log(x), beyond = x == 0 ? -__builtin_inf() : __builtin_sqrt(x);
    return (x > 0) & (x < __builtin_inf()) ? log : beyond;
}

// For angles within a quarter turn of zero.
INLINE double small_sine(double a) {
    return a + a * a * a * polynomial(a * a, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880, -1. / 39916800, 1. / 6227020800,
                                      -1. / 1307674368000, 1. / 355687428096000, -1. / 121645100408832000.,
                                      1. / 51090942171709440000.);
}
// The sine of x + shift * pi. Pi is taken off in three parts, of which the first two multiply exactly.
INLINE double shifted_sine(double x, double shift) {
    const double rounded = (x * (1 / PI) + shift) + ROUNDER, k = (rounded - ROUNDER) - shift;
    const double a = ((x - k * 0x1.921fb544p1) - k * 0x1.0b4611a6p-33) - k * 0x1.3198a2e037073p-68;
    return bits_as<double>(bits_as<uint64_t>(small_sine(b2_clip(a, -2, 2))) ^ bits_as<uint64_t>(rounded) << 63);
}
INLINE double vector_sin(double x) { return shifted_sine(x, 0); }
INLINE double vector_cos(double x) { return shifted_sine(x, 0.5); }

// ---- Random numbers are a function of the seed, the object, the time, the cell or synapse, and the place in the code.
// So they have no state to save, and no draw changes another.

// The output function of SplitMix64 (Steele, Lea and Flood 2014), whose input advances by GAMMA.
constexpr uint64_t GAMMA = 0x9e3779b97f4a7c15;
INLINE uint64_t mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}
INLINE uint64_t stream_at(uint64_t key, double t) { return mix(key ^ mix(bits_as<uint64_t>(t))); }
INLINE uint64_t draw(uint64_t stream, uint64_t place, uint64_t index) { return mix(stream + ((place << 32) + index) * GAMMA); }

// In [0, 1), from the highest 52 bits.
INLINE double b2_rand(uint64_t bits) { return bits_as<double>(bits >> 12 | 0x3ff0000000000000) - 1; }

// Box and Muller's method. The radius takes 40 bits, and so reaches 7.5; the angle takes the other 24.
INLINE double b2_randn(uint64_t bits) {
    const double log = positive_log(b2_rand(bits >> 24 << 24 | 1 << 23));
    return __builtin_sqrt(-2 * log) * small_sine((b2_rand(bits << 40 | uint64_t(1) << 39) - 0.5) * PI);
}

// The sum of the four bytes of a 32-bit hash (Wellons's lowbias32), scaled to a variance of 1.
INLINE float quick_randn(uint64_t stream, uint64_t place, uint32_t index) {
    uint32_t x = uint32_t(draw(stream, place, 0)) + index;
    x = (x ^ x >> 16) * 0x7feb352d;
    x = (x ^ x >> 15) * 0x846ca68b;
    x ^= x >> 16;
    x = (x & 0x00ff00ff) + (x >> 8 & 0x00ff00ff);
    return float(int32_t((x & 0xffff) + (x >> 16)) - 510) * 0.0067658733f;
}

// By inversion for small means, and else by Hörmann's transformed rejection (1993).
static inline int32_t b2_poisson(double mean, uint64_t bits) {
    if (!(mean >= 10)) {
        int32_t count = 0;
        for (double u = b2_rand(bits), p = __builtin_exp(-mean); u >= p && p > 0; p *= mean / ++count) u -= p;
        return count;
    }
    if (mean > 2e9) return INT32_MAX;
    const double b = 0.931 + 2.53 * __builtin_sqrt(mean), a = -0.059 + 0.02483 * b;
    for (;;) {
        const double u = b2_rand(mix(bits += GAMMA)) - 0.5, v = b2_rand(mix(bits += GAMMA)), edge = 0.5 - b2_abs(u);
        const double count = __builtin_floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
        if (count < 0 || (edge < 0.013 && v > edge)) continue;
        const double hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
        if (__builtin_log(v * hat) <= count * __builtin_log(mean) - mean - __builtin_lgamma(count + 1)) return count;
    }
}

INLINE double normal(double mean, double deviation, uint64_t bits) { return mean + deviation * b2_randn(bits); }

// By inversion. `chances` accumulate from the count `least` on, and `guide` says where in them each 1024th begins.
INLINE int32_t binomial(const double* chances, const int32_t* guide, int64_t least, uint64_t bits) {
    int32_t count = guide[bits >> 54];
    while (chances[count] <= b2_rand(bits)) count++;
    return least + count;
}
