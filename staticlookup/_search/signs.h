/* The scan of the rows' signs, which int4.py explains. It needs AVX2. */

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma")))
#define BLOCK 32       /* rows whose signs are interleaved, a byte from each */
#define CHUNK 32       /* bytes of codes: 64 dimensions, which are taken as the 32 even ones and then the odd */
#define MOST_CHUNKS 64 /* a row's terms are added up in 16 bits */
#define LARGEST_TERM 63
#define DEVIATIONS 3.6f /* a row that only just belongs among the best is passed over once in 6,000 times */
#define AHEAD 20        /* rows that are fetched before they are scored */

typedef __m256i Lanes;
typedef uint16_t Sixteen __attribute__((vector_size(32))); /* sums of this type stay in their registers */

typedef struct {
    const byte *codes;
    size_t count, blocks, width, row_bytes, chunks;
    int8_t levels[16];
    byte *signs;
    float *inverse_lengths; /* of the rows, in `levels`; 0 for a zero row */
    float *agreements;      /* each row's cosine with its own signs */
    float least_agreement;
} Scanner;

typedef struct {
    byte terms[16 * MOST_CHUNKS][16]; /* for each four dimensions and each choice of their signs */
    int8_t values[2 * CHUNK * MOST_CHUNKS];
    byte sizes[2 * CHUNK * MOST_CHUNKS]; /* the values without their signs */
    float term_step, term_origin, value_step;
} Query;

typedef struct {
    uint16_t *estimates; /* from 1; 0 for a row that may not answer, or has been chosen */
    uint16_t *maxima;    /* each is that of some rows' estimates */
    uint32_t *chosen;
    float *cosines, *leaders; /* of the chosen rows; the best `k` of those, as a heap */
    size_t count, k, groups;
} Search;

AVX2 static inline Lanes load(const void *at) { return _mm256_loadu_si256(at); }
AVX2 static inline Lanes load_twice(const void *at) { return _mm256_broadcastsi128_si256(_mm_loadu_si128(at)); }
AVX2 static inline Lanes low_halves(Lanes bytes) { return _mm256_and_si256(bytes, _mm256_set1_epi8(15)); }
AVX2 static inline Lanes high_halves(Lanes bytes) { return low_halves(_mm256_srli_epi16(bytes, 4)); }

AVX2 static inline Lanes chunk_of(const Scanner *self, size_t row, size_t chunk) {
    const byte *at = self->codes + row * self->row_bytes + chunk * CHUNK;
    if ((chunk + 1) * CHUNK <= self->row_bytes) return load(at);
    byte padded[CHUNK] = {0};
    return load(memcpy(padded, at, self->row_bytes % CHUNK));
}

AVX2 static inline Lanes add_products(Lanes sums, Lanes sizes, Lanes values) {
    return _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_maddubs_epi16(sizes, values), _mm256_set1_epi16(1)));
}

AVX2 static inline int total_of(Lanes sums) {
    __m128i four = _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    __m128i two = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
    return _mm_cvtsi128_si32(two) + _mm_extract_epi32(two, 1);
}

AVX2 static void read_rows(Scanner *self, const float *scales) {
    Lanes sizes = _mm256_abs_epi8(load_twice(self->levels));
    int padding = (int)(2 * (CHUNK * self->chunks - self->row_bytes)), lowest = abs(self->levels[0]);
    for (size_t row = 0; row < self->count; row++) {
        /* Widening the sums parts even bytes from odd, so the first 16 rows of a block take the even ones. */
        byte *signs = self->signs + row / BLOCK * BLOCK * 8 * self->chunks + row % 16 * 2 + row / 16 % 2;
        Lanes squares = _mm256_setzero_si256(), sums = squares;
        for (size_t chunk = 0; chunk < self->chunks; chunk++) {
            Lanes codes = chunk_of(self, row, chunk);
            uint64_t even = (uint32_t)_mm256_movemask_epi8(_mm256_slli_epi16(codes, 4));
            uint64_t bits = even | (uint64_t)(uint32_t)_mm256_movemask_epi8(codes) << 32;
            for (size_t i = 0; i < 8; i++) signs[(8 * chunk + i) * BLOCK] = (byte)(bits >> 8 * i);
            Lanes low = _mm256_shuffle_epi8(sizes, low_halves(codes)), high = _mm256_shuffle_epi8(sizes, high_halves(codes));
            squares = add_products(add_products(squares, low, low), high, high);
            sums = add_products(sums, _mm256_add_epi8(low, high), _mm256_set1_epi8(1));
        }
        int spare = self->width % 2 ? abs(self->levels[self->codes[(row + 1) * self->row_bytes - 1] >> 4]) : 0; /* half a byte */
        float inverse = scales[row] == 0 ? 0 : 1 / sqrtf((float)(total_of(squares) - padding * lowest * lowest - spare * spare));
        self->inverse_lengths[row] = inverse;
        self->agreements[row] = (float)(total_of(sums) - padding * lowest - spare) * inverse / sqrtf((float)self->width);
        if (self->agreements[row] < self->least_agreement) self->least_agreement = self->agreements[row];
    }
}

static const float IS_SET[4][16] = {
    {0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1}, {0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1},
    {0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1}, {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1},
};

AVX2 static void read_query(const Scanner *self, const float *given, Query *query) {
    float values[2 * CHUNK * MOST_CHUNKS], largest = 1e-20f, widest = 1e-20f, total = 0;
    size_t width = 2 * CHUNK * self->chunks;
    for (size_t i = 0; i < width; i++) {
        size_t dimension = i / 64 * 64 + i % 32 * 2 + i / 32 % 2;
        values[i] = dimension < self->width && fabsf(given[dimension]) <= 2 ? given[dimension] : 0;
        if (fabsf(values[i]) > largest) largest = fabsf(values[i]);
    }
    for (const float *four = values; four < values + width; four += 4) {
        float span = fabsf(four[0]) + fabsf(four[1]) + fabsf(four[2]) + fabsf(four[3]);
        if (span > widest) widest = span;
        total += span;
    }
    query->value_step = largest / 127;
    for (size_t i = 0; i < width; i++) {
        query->sizes[i] = (byte)(int)(fabsf(values[i]) * (127 / largest) + 0.5f);
        query->values[i] = (int8_t)(values[i] < 0 ? -query->sizes[i] : query->sizes[i]);
    }
    /* A term is the size of the values whose signs the row shares. */
    for (size_t i = 0; i < width / 4; i++) {
        float terms[16] = {0};
        for (int j = 0; j < 4; j++) {
            float value = values[4 * i + j] * (LARGEST_TERM / widest), up = value > 0 ? value : 0, down = up - value;
            for (int bits = 0; bits < 16; bits++) terms[bits] += down + (up - down) * IS_SET[j][bits];
        }
        for (int bits = 0; bits < 16; bits++) query->terms[i][bits] = (byte)(int)(terms[bits] + 0.5f);
    }
    float root = sqrtf((float)self->width);
    query->term_step = 2 * widest / LARGEST_TERM / root, query->term_origin = -total / root - query->term_step;
}

AVX2 static inline Lanes terms_of(const Query *query, size_t place, Lanes signs) {
    return _mm256_add_epi8(_mm256_shuffle_epi8(load_twice(query->terms[2 * place]), low_halves(signs)),
                           _mm256_shuffle_epi8(load_twice(query->terms[2 * place + 1]), high_halves(signs)));
}

/* The estimates come with all bits set for the rows that may answer. Two blocks share each load of the query's terms. */
AVX2 static void estimate(const Scanner *self, const Query *query, Search *search) {
    size_t places = 8 * self->chunks, groups = search->groups;
    uint16_t *estimates = search->estimates, *maxima = memset(search->maxima, 0, 2 * BLOCK * groups);
    for (size_t block = 0, group = 0; block < self->blocks; block += 2) {
        Lanes *out = (Lanes *)(estimates + block * BLOCK), any = load(out) | load(out + 1) | load(out + 2) | load(out + 3);
        if (_mm256_testz_si256(any, any)) continue;
        const byte *signs = self->signs + block * BLOCK * places;
        Sixteen both[2] = {{0}}, odd[2] = {{0}};
        for (size_t place = 0; place < places; place += 2, signs += 2 * BLOCK) {
            __builtin_prefetch((const void *)((uintptr_t)signs + place * BLOCK + 4096));
            __builtin_prefetch((const void *)((uintptr_t)signs + place * BLOCK + 4096 + 64));
            for (size_t i = 0; i < 2; i++) {
                const byte *own = signs + i * BLOCK * places;
                Sixteen terms = (Sixteen)_mm256_add_epi8(terms_of(query, place, load(own)), terms_of(query, place + 1, load(own + BLOCK)));
                both[i] += terms, odd[i] += terms >> 8;
            }
        }
        for (size_t i = 0; i < 2; i++, out += 2, group = group + 1 < groups ? group + 1 : 0) {
            Lanes *most = (Lanes *)(maxima + group * BLOCK), sums[2] = {(Lanes)(both[i] - (odd[i] << 8) + 1), (Lanes)(odd[i] + 1)};
            for (int half = 0; half < 2; half++) {
                Lanes kept = sums[half] & load(out + half);
                _mm256_storeu_si256(out + half, kept);
                _mm256_storeu_si256(most + half, _mm256_max_epu16(kept, load(most + half)));
            }
        }
    }
}

/* Chooses the rows whose estimates reach `slope` times their agreement, plus `origin`. */
AVX2 static void choose(const Scanner *self, float slope, float origin, Search *search) {
    float lowest = origin + slope * (slope > 0 ? self->least_agreement : 1);
    Lanes too_low = _mm256_set1_epi16((short)(int)fminf(fmaxf(lowest - 1, 0), UINT16_MAX));
    for (size_t first = 0; first < self->blocks * BLOCK; first += BLOCK) {
        Lanes above = _mm256_subs_epu16(_mm256_max_epu16(load(search->estimates + first), load(search->estimates + first + 16)), too_low);
        if (_mm256_testz_si256(above, above)) continue;
        uint32_t reached = 0;
        for (size_t i = 0; i < BLOCK; i += 8) {
            __m256 least = _mm256_fmadd_ps(_mm256_loadu_ps(self->agreements + first + i), _mm256_set1_ps(slope), _mm256_set1_ps(origin));
            __m256 estimates = _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(_mm_loadu_si128((__m128i *)(search->estimates + first + i))));
            reached |= (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(estimates, _mm256_max_ps(least, _mm256_set1_ps(1)), _CMP_GE_OQ)) << i;
        }
        for (; reached; reached &= reached - 1) {
            size_t row = first + (size_t)__builtin_ctz(reached);
            search->chosen[search->count++] = (uint32_t)row;
            search->estimates[row] = 0;
        }
    }
}

/* Puts `value` in place of the least of a heap. */
static inline void replace_least(float *heap, size_t size, float value) {
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < size; place = child) {
        child += child + 1 < size && heap[child + 1] < heap[child];
        if (heap[child] >= value) break;
        heap[place] = heap[child];
    }
    heap[place] = value;
}

AVX2 static void score(const Scanner *self, const Query *query, size_t from, Search *search) {
    Lanes levels = load_twice(self->levels);
    for (size_t i = from; i < search->count; i++) {
        size_t row = search->chosen[i], later = search->chosen[i + AHEAD < search->count ? i + AHEAD : i];
        const byte *fetched = self->codes + later * self->row_bytes;
        for (size_t j = 0; j < self->row_bytes; j += 64) __builtin_prefetch(fetched + j);
        __builtin_prefetch(fetched + self->row_bytes - 1);
        __builtin_prefetch(self->inverse_lengths + later);
        Lanes sums = _mm256_setzero_si256();
        for (size_t chunk = 0; chunk < self->chunks; chunk++) {
            Lanes codes = chunk_of(self, row, chunk), halves[2] = {low_halves(codes), high_halves(codes)};
            for (size_t half = 0, j = 2 * CHUNK * chunk; half < 2; half++, j += CHUNK) {
                Lanes signed_levels = _mm256_sign_epi8(_mm256_shuffle_epi8(levels, halves[half]), load(query->values + j));
                sums = add_products(sums, load(query->sizes + j), signed_levels);
            }
        }
        float cosine = search->cosines[i] = (float)total_of(sums) * query->value_step * self->inverse_lengths[row];
        if (cosine > *search->leaders) replace_least(search->leaders, search->k, cosine);
    }
}

static void fill(float *values, size_t count, float value) {
    for (size_t i = 0; i < count; i++) values[i] = value;
}

/* Leaves in `search` the rows that may be among the best `k`. */
AVX2 static void find(const Scanner *self, const float *given, Search *search) {
    Query query;
    search->count = 0;
    read_query(self, given, &query);
    estimate(self, &query, search);

    /* The rows with the best estimates set the bar. */
    fill(search->leaders, 3 * search->k, 0);
    for (size_t i = 0; i < search->groups * BLOCK; i++)
        if (search->maxima[i] > *search->leaders) replace_least(search->leaders, 3 * search->k, search->maxima[i]);
    choose(self, 0, *search->leaders, search);
    fill(search->leaders, search->k, -2);
    score(self, &query, 0, search);

    /* A row of agreement a and cosine c has the estimate a c, give or take the root of (1 - a a) (1 - c c) / width.
       The root of 1 - a a is at most (1 - 0.8 a) / 0.6. Rounding the terms adds a little. */
    float width = (float)self->width, margin = 2 * DEVIATIONS * sqrtf(query.value_step * query.value_step / 12 + 1e-4f / width);
    float bar = *search->leaders - margin, spread = DEVIATIONS * sqrtf(fmaxf(1 - bar * bar, 0) / width) / 0.6f;
    float origin = (-spread - query.term_origin) / query.term_step - sqrtf(width) / 4;
    size_t scored = search->count;
    if (bar > -1) choose(self, (bar + 0.8f * spread) / query.term_step, origin, search);
    else choose(self, 0, 0, search);
    score(self, &query, scored, search);

    size_t kept = 0;
    for (size_t i = 0; i < search->count; i++)
        if (search->cosines[i] >= *search->leaders - margin) search->chosen[kept++] = search->chosen[i];
    search->count = kept;
}

/* Allows the rows from `start` to `stop`, and the listed ones. False if one does not exist. */
static bool allow(const Scanner *self, size_t start, size_t stop, const int64_t *listed, size_t count, Search *search) {
    if (start > stop || stop > self->count) return false;
    memset(search->estimates, 0, self->blocks * BLOCK * sizeof(uint16_t));
    memset(search->estimates + start, 255, (stop - start) * sizeof(uint16_t));
    for (size_t i = 0; i < count; i++) {
        uint64_t row = (uint64_t)listed[i];
        if (row >= self->count) return false;
        search->estimates[row] = UINT16_MAX;
    }
    return true;
}

/* Its memory is one piece, which starts at `cosines` and is NULL if there was none. */
static Search new_search(const Scanner *self, size_t k) {
    size_t rows = self->blocks * BLOCK, groups = k / 2 + 1;
    float *memory = malloc(10 * rows + 12 * k + 2 * BLOCK * groups);
    if (!memory) return (Search){0};
    uint16_t *estimates = (uint16_t *)(memory + 2 * rows + 3 * k);
    return (Search){estimates, estimates + rows, (uint32_t *)(memory + rows), memory, memory + 2 * rows, 0, k, groups};
}

/* Its memory is one piece, which starts at `agreements`. False if there was none. */
static bool new_scanner(const byte *codes, const float *scales, const float *levels, size_t count, size_t width, Scanner *self) {
    size_t row_bytes = (width + 1) / 2, chunks = (row_bytes + CHUNK - 1) / CHUNK, rows = (count / (2 * BLOCK) + 1) * 2 * BLOCK;
    float *memory = calloc(rows, 2 * sizeof(float) + 8 * chunks);
    if (!memory) return false;
    *self = (Scanner){codes, count, rows / BLOCK, width, row_bytes, chunks, {0}, (byte *)(memory + 2 * rows), memory + rows, memory, 1};
    for (size_t i = 0; i < 16; i++) self->levels[i] = (int8_t)lrintf(levels[i] * 127 / levels[15]);
    read_rows(self, scales);
    return true;
}
