/* `PythonVocabulary.encode` of sentence_rows.py: from a text's rows to its vector. */

#include "rows.h"

#if defined(__x86_64__) && defined(__GNUC__)
#define MAY_HAVE_AVX2
#include <immintrin.h>
#define INLINED inline __attribute__((always_inline))
#else
#define INLINED inline
#endif

#define COUNT_POWER 0.75f
#define TOGETHER 64 /* rows that are added in one pass over the total */
#define AHEAD 32    /* a row is fetched while the one that far before it is added */
#define LINE 64

typedef struct { uint32_t row, count; } Term;
typedef struct { Term *at; size_t count, room; } Terms;
/* The terms of several texts, one after another. */
typedef struct {
    Terms sentence, words, counted;
    uint32_t *places; /* among the `counted`, by a row's hash */
} Sums;
typedef struct { size_t sentence, words; } Bound; /* where a text's terms start or end */
typedef struct { const int8_t *codes; const float *scales; size_t width; } Matrix;

static float count_weights[64];
static bool uses_avx2;

static inline float weight_of(uint32_t count) { return count < 64 ? count_weights[count] : powf((float)count, COUNT_POWER); }

static INLINED float square_of(const float *vector, size_t width) {
    float first[8] = {0}, second[8] = {0}, square = 0; /* separate sums, which a compiler may run side by side */
    size_t j = 0;
    for (; j + 16 <= width; j += 16) {
        for (size_t lane = 0; lane < 8; lane++) first[lane] += vector[j + lane] * vector[j + lane];
        for (size_t lane = 0; lane < 8; lane++) second[lane] += vector[j + lane + 8] * vector[j + lane + 8];
    }
    for (; j < width; j++) square += vector[j] * vector[j];
    for (size_t lane = 0; lane < 8; lane++) square += first[lane] + second[lane];
    return square;
}

static inline float from_half(const byte *at) {
    uint16_t half;
    memcpy(&half, at, 2);
    union { uint32_t bits; float value; } single = {(uint32_t)(half & 0x8000) << 16 | (uint32_t)(half & 0x7FFF) << 13};
    return single.value * 0x1p112f;
}

/* NULL for a row that does not exist. */
static inline const byte *stored_row(const Words *words, size_t position) {
    int64_t place = words->rows ? words->rows[position] : (int64_t)position;
    Block block = place < 0 ? words->borrowed : words->own;
    size_t index = (size_t)(place < 0 ? ~place : place);
    return index < block.count ? block.at + index * words->row_bytes : NULL;
}

/* `scratch` is one wider than `total`. A damaged row adds nothing. */
static INLINED void add_word(const Words *words, size_t position, float weight, size_t width, float *scratch, float *total) {
    const byte *row = stored_row(words, position);
    if (!row) return;
    if (words->type == 'B') for (size_t j = 0; j < words->row_bytes; j++) memcpy(scratch + 2 * j, words->pairs[row[j]], 8);
    else if (words->type == 'b') for (size_t j = 0; j < width; j++) scratch[j] = (int8_t)row[j];
    else if (words->type == 'e') for (size_t j = 0; j < width; j++) scratch[j] = from_half(row + 2 * j);
    else memcpy(scratch, row, 4 * width);
    float square = square_of(scratch, width);
    if (!(square > 0 && isfinite(square))) return;
    float factor = weight * words->length / sqrtf(square);
    for (size_t j = 0; j < width; j++) total[j] += factor * scratch[j];
}

static void free_sums(Sums *sums) {
    free(sums->sentence.at);
    free(sums->words.at);
    free(sums->counted.at);
    free(sums->places);
}

static inline bool make_room_for(Terms *terms, size_t more) {
    Term *at = with_room(terms->at, &terms->room, terms->count + more, sizeof *at);
    return at && (terms->at = at);
}

/* Appends a text's terms, each row once. False if memory ran out. */
static bool count_terms(const Words *words, const Rows *rows, Sums *sums) {
    int bits = 6;
    while (bits < 25 && (size_t)1 << bits < 6 * rows->count) bits++;
    if (rows->count + 8 > sums->counted.room || !sums->places) {
        free(sums->places);
        sums->places = make_room_for(&sums->counted, rows->count + 8) ? malloc(12 * sums->counted.room * sizeof(uint32_t)) : NULL;
    }
    if (!sums->places || !make_room_for(&sums->sentence, rows->count + AHEAD + 1) || !make_room_for(&sums->words, rows->count + 1)) return false;
    uint32_t *places = memset(sums->places, 0, sizeof(uint32_t) << bits), mask = (1u << bits) - 1, distinct = 0;
    Term *at = sums->counted.at; /* the first stands for any row that is new, which spares a branch that cannot be foreseen */
    for (const uint32_t *each = rows->at, *end = each + rows->count; each < end; each++) {
        uint32_t row = at->row = *each, slot = row * 0x9E3779B1u >> (32 - bits);
        while (at[places[slot]].row != row) slot = (slot + 1) & mask;
        uint32_t is_new = !places[slot];
        at[distinct + 1] = (Term){row, 0};
        distinct += is_new;
        at[places[slot] |= distinct & -is_new].count++;
    }
    Term *next = sums->sentence.at + sums->sentence.count;
    for (const Term *term = at + 1; term <= at + distinct; term++) {
        if (term->row < FIRST_WORD) *next++ = *term;
        else {
            sums->words.at[sums->words.count++] = (Term){term->row - FIRST_WORD, term->count};
            if (words->rows) prefetch(words->rows + (term->row - FIRST_WORD));
        }
    }
    sums->sentence.count = (size_t)(next - sums->sentence.at);
    return true;
}

/* So that `AHEAD` more can be read after the last. */
static void pad_terms(Terms *terms) { memset(terms->at + terms->count, 0, (AHEAD + 1) * sizeof(Term)); }

static inline const int8_t *codes_of(const Matrix *matrix, Term term) { return matrix->codes + term.row * matrix->width; }

static INLINED void fetch_bytes(const void *at, size_t size) {
    for (size_t j = 0; j < size; j += LINE) prefetch((const byte *)at + j);
    prefetch((const byte *)at + size - 1);
}

/* No earlier term fetches the first ones. */
static void fetch_first(const Matrix *matrix, const Terms *terms) {
    for (size_t i = 0; i < AHEAD && i < terms->count; i++)
        prefetch(matrix->scales + terms->at[i].row), fetch_bytes(codes_of(matrix, terms->at[i]), matrix->width);
}

/* Each of these adds the weighted rows to `total`, from the dimension `start` on. Eight weights past `count` are 0. */
typedef void Adder(const Matrix *matrix, const Term *terms, const float *weights, size_t count, size_t start, float *total);

static INLINED void add_plainly(const Matrix *matrix, const Term *terms, const float *weights, size_t count, size_t start, float *total) {
    size_t width = matrix->width;
    for (size_t first = 0; first < count; first += 4) {
        const int8_t *rows[4];
        float own[4];
        for (size_t i = 0; i < 4; i++) {
            if (first + i < count) fetch_bytes(codes_of(matrix, terms[first + i + AHEAD]) + start, width - start);
            rows[i] = codes_of(matrix, terms[first + i]), own[i] = weights[first + i];
        }
        for (size_t j = start; j < width; j++) total[j] += own[0] * rows[0][j] + own[1] * rows[1][j] + own[2] * rows[2][j] + own[3] * rows[3][j];
    }
}

static INLINED void sum_by(Adder add, const Matrix *matrix, const Words *words, const Sums *sums, const Bound bounds[2], float *scratch, float *out) {
    size_t width = matrix->width;
    float *total = memset(scratch, 0, width * sizeof(float));
    const Term *first_word = sums->words.at + bounds[0].words, *last_word = sums->words.at + bounds[1].words;
    for (const Term *word = first_word; word < last_word; word++)
        if (stored_row(words, word->row)) fetch_bytes(stored_row(words, word->row), words->row_bytes);
    for (size_t first = bounds[0].sentence; first < bounds[1].sentence; first += TOGETHER) {
        const Term *terms = sums->sentence.at + first;
        size_t count = bounds[1].sentence - first < TOGETHER ? bounds[1].sentence - first : TOGETHER;
        float weights[TOGETHER + 8];
        memset(weights + count, 0, 8 * sizeof(float));
        for (size_t i = 0; i < count; i++) {
            prefetch(matrix->scales + terms[i + AHEAD].row);
            weights[i] = weight_of(terms[i].count) * matrix->scales[terms[i].row];
        }
        add(matrix, terms, weights, count, 0, total);
    }
    for (const Term *word = first_word; word < last_word; word++) add_word(words, word->row, weight_of(word->count), width, scratch + width, total);
    float square = square_of(total, width), factor = square > 0 ? 1 / sqrtf(square) : 0;
    for (size_t j = 0; j < width; j++) out[j] = total[j] * factor;
}

#ifdef MAY_HAVE_AVX2
#define AVX2 __attribute__((target("avx2,fma")))

typedef uint32_t Eight __attribute__((vector_size(32))); /* sums of this type stay in their registers */

/* Rounds the weights to 16 bits, far finer than the codes. Gives the size of a step, which is NaN if a weight is. */
AVX2 static INLINED float in_steps(const float *weights, size_t eights, int16_t *steps) {
    uint32_t most = 0x0D000000; /* as bits, sizes compare as whole numbers do; this one leaves the inverse finite */
    for (size_t i = 0; i < 8 * eights; i++) {
        uint32_t bits;
        memcpy(&bits, weights + i, 4);
        most = (bits & INT32_MAX) > most ? bits & INT32_MAX : most;
    }
    float largest;
    memcpy(&largest, &most, 4);
    __m256 inverse = _mm256_set1_ps(INT16_MAX / largest);
    for (size_t i = 0; i < 8 * eights; i += 8) {
        __m256i whole = _mm256_cvtps_epi32(_mm256_mul_ps(_mm256_loadu_ps(weights + i), inverse));
        _mm_storeu_si128((__m128i *)(steps + i), _mm_packs_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1)));
    }
    return largest / INT16_MAX;
}

/* It multiplies whole numbers, two rows at a time, and never widens a code. Two codes make one of 16 bits: 256 times
   the odd one, plus the even one, plus 128 once a bit is flipped. The odd ones are also summed alone, and taken away. */
AVX2 static INLINED void add_in_avx2(const Matrix *matrix, const Term *terms, const float *weights, size_t count, size_t start, float *total) {
    int16_t steps[TOGETHER];
    size_t eights = (count + 7) / 8;
    __m256 step = _mm256_set1_ps(in_steps(weights, eights, steps));
    int32_t excess = 0;
    for (size_t i = 0; i < 8 * eights; i++) excess += 128 * steps[i];
    for (; start + LINE <= matrix->width; start += LINE) {
        Eight both[4] = {0}, odd[4] = {0};
        for (size_t i = 0; i < count; i += 2) {
            prefetch(codes_of(matrix, terms[i + AHEAD]) + start), prefetch(codes_of(matrix, terms[i + AHEAD + 1]) + start);
            int32_t two;
            memcpy(&two, steps + i, 4);
            __m256i factors = _mm256_set1_epi32(two), flip = _mm256_set1_epi16(128);
            for (size_t half = 0; half < 2; half++) {
                __m256i first = _mm256_xor_si256(_mm256_loadu_si256((const __m256i *)(codes_of(matrix, terms[i]) + start) + half), flip);
                __m256i second = _mm256_xor_si256(_mm256_loadu_si256((const __m256i *)(codes_of(matrix, terms[i + 1]) + start) + half), flip);
                __m256i paired[2] = {_mm256_unpacklo_epi16(first, second), _mm256_unpackhi_epi16(first, second)};
                for (size_t j = 0; j < 2; j++) {
                    both[2 * half + j] += (Eight)_mm256_madd_epi16(paired[j], factors);
                    odd[2 * half + j] += (Eight)_mm256_madd_epi16(_mm256_srai_epi16(paired[j], 8), factors);
                }
            }
        }
        for (size_t i = 0; i < 4; i++) {
            __m256i even = (__m256i)(both[i] - 256 * odd[i] - (uint32_t)excess);
            __m256i early = _mm256_unpacklo_epi32(even, (__m256i)odd[i]), late = _mm256_unpackhi_epi32(even, (__m256i)odd[i]);
            __m256i halves[2] = {_mm256_inserti128_si256(early, _mm256_castsi256_si128(late), 1),
                                 _mm256_inserti128_si256(late, _mm256_extracti128_si256(early, 1), 0)};
            for (size_t j = 0; j < 2; j++) {
                float *some = total + start + i / 2 * 32 + i % 2 * 8 + j * 16;
                _mm256_storeu_ps(some, _mm256_fmadd_ps(_mm256_cvtepi32_ps(halves[j]), step, _mm256_loadu_ps(some)));
            }
        }
    }
    if (start < matrix->width) add_plainly(matrix, terms, weights, count, start, total);
}

AVX2 static void sum_in_avx2(const Matrix *matrix, const Words *words, const Sums *sums, const Bound bounds[2], float *scratch, float *out) {
    sum_by(add_in_avx2, matrix, words, sums, bounds, scratch, out);
}

static bool has_avx2(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }
#else
static bool has_avx2(void) { return false; }
#endif

/* Fills `out` with the direction of one text's sum. `scratch` has room for two rows and one value more. */
static void sum_terms(const Matrix *matrix, const Words *words, const Sums *sums, const Bound bounds[2], float *scratch, float *out) {
#ifdef MAY_HAVE_AVX2
    if (uses_avx2) sum_in_avx2(matrix, words, sums, bounds, scratch, out);
    else
#endif
        sum_by(add_plainly, matrix, words, sums, bounds, scratch, out);
}
