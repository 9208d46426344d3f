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
#define TOGETHER 4 /* rows that are added in one pass over the total */
#define AHEAD 12   /* rows that are being fetched meanwhile */
#define LINE 64

typedef struct { uint32_t row, count; } Term;
typedef struct {
    Term *at, *words; /* `at` is followed by terms that add nothing, to be read ahead */
    size_t count, word_count, room;
    uint32_t *places; /* among the terms, by a row's hash; counted from 1 */
} Terms;
typedef struct { const int8_t *codes; const float *scales; size_t width; } Matrix;

static float count_weights[64];
static bool uses_avx2;

static inline float weight_of(uint32_t count) { return count < 64 ? count_weights[count] : powf((float)count, COUNT_POWER); }

static INLINED double square_of(const float *vector, size_t width) {
    double lanes[8] = {0}, square = 0; /* separate sums, which a compiler may run side by side */
    size_t j = 0;
    for (; j + 8 <= width; j += 8)
        for (size_t lane = 0; lane < 8; lane++) lanes[lane] += (double)vector[j + lane] * vector[j + lane];
    for (; j < width; j++) square += (double)vector[j] * vector[j];
    for (size_t lane = 0; lane < 8; lane++) square += lanes[lane];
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
    double square = square_of(scratch, width);
    if (!(square > 0 && isfinite(square))) return;
    float factor = (float)(weight * words->length / sqrt(square));
    for (size_t j = 0; j < width; j++) total[j] += factor * scratch[j];
}

static void free_terms(Terms *terms) {
    free(terms->at);
    free(terms->words);
    free(terms->places);
}

static INLINED void fetch_row(const Matrix *matrix, size_t row) {
    const int8_t *codes = matrix->codes + row * matrix->width;
    for (size_t j = 0; j < matrix->width; j += LINE) prefetch(codes + j);
    prefetch(codes + matrix->width - 1);
    prefetch(matrix->scales + row);
}

/* Counts each row once, and starts to fetch the first. False if memory ran out. */
static bool count_terms(const Matrix *matrix, const Words *words, const Rows *rows, Terms *terms) {
    int bits = 6;
    while (bits < 25 && (size_t)1 << bits < 6 * rows->count) bits++;
    if (rows->count >= terms->room) {
        free_terms(terms);
        size_t room = 2 * rows->count + 256;
        terms->at = malloc((room + TOGETHER + AHEAD + 1) * sizeof(Term));
        terms->words = malloc(room * sizeof(Term));
        terms->places = malloc(12 * room * sizeof(uint32_t));
        if (!(terms->room = terms->at && terms->words && terms->places ? room : 0)) return false;
    }
    uint32_t *places = memset(terms->places, 0, sizeof(uint32_t) << bits), mask = (1u << bits) - 1, distinct = 0;
    Term *at = terms->at; /* the first stands for any row that is new, which spares a branch that cannot be foreseen */
    for (const uint32_t *each = rows->at, *end = each + rows->count; each < end; each++) {
        uint32_t row = at->row = *each, slot = row * 0x9E3779B1u >> (32 - bits);
        while (at[places[slot]].row != row) slot = (slot + 1) & mask;
        uint32_t is_new = !places[slot];
        at[distinct + 1] = (Term){row, 0};
        distinct += is_new;
        at[places[slot] |= distinct & -is_new].count++;
    }
    size_t count = 0, word_count = 0;
    for (size_t i = 1; i <= distinct; i++) {
        Term term = at[i];
        if (term.row < FIRST_WORD) at[count++] = term;
        else {
            terms->words[word_count++] = (Term){term.row -= FIRST_WORD, term.count};
            if (words->rows) prefetch(words->rows + term.row);
        }
    }
    for (size_t i = 0; i < TOGETHER + AHEAD; i++) at[count + i] = (Term){count ? at->row : 0, 0};
    for (size_t i = 0; i < AHEAD && i < count; i++) fetch_row(matrix, at[i].row);
    terms->count = count, terms->word_count = word_count;
    return true;
}

/* Each of these adds the weighted rows to `total`, from the dimension `start` on. */
typedef void Adder(const int8_t *const rows[TOGETHER], const float weights[TOGETHER], size_t start, size_t width, float *total);

static INLINED void add_plainly(const int8_t *const rows[TOGETHER], const float weights[TOGETHER], size_t start, size_t width, float *total) {
    for (size_t j = start; j < width; j++)
        total[j] += weights[0] * rows[0][j] + weights[1] * rows[1][j] + weights[2] * rows[2][j] + weights[3] * rows[3][j];
}

static INLINED void sum_by(Adder add, const Matrix *matrix, const Words *words, const Terms *terms, float *scratch, float *total) {
    size_t width = matrix->width;
    memset(total, 0, width * sizeof(float));
    for (size_t i = 0; i < terms->word_count; i++) {
        const byte *row = stored_row(words, terms->words[i].row);
        for (size_t j = 0; row && j < words->row_bytes; j += LINE) prefetch(row + j), prefetch(row + words->row_bytes - 1);
    }
    for (const Term *term = terms->at, *end = term + terms->count; term < end; term += TOGETHER) {
        const int8_t *rows[TOGETHER];
        float weights[TOGETHER];
        for (size_t i = 0; i < TOGETHER; i++) {
            if (term + AHEAD < end) fetch_row(matrix, term[AHEAD + i].row);
            rows[i] = matrix->codes + term[i].row * width;
            weights[i] = weight_of(term[i].count) * matrix->scales[term[i].row];
        }
        add(rows, weights, 0, width, total);
    }
    for (size_t i = 0; i < terms->word_count; i++) add_word(words, terms->words[i].row, weight_of(terms->words[i].count), width, scratch, total);
    double square = square_of(total, width);
    float factor = square > 0 ? (float)(1 / sqrt(square)) : 0;
    for (size_t j = 0; j < width; j++) total[j] *= factor;
}

#ifdef MAY_HAVE_AVX2
#define AVX2 __attribute__((target("avx2,fma")))

AVX2 static INLINED void add_in_avx2(const int8_t *const rows[TOGETHER], const float weights[TOGETHER], size_t start, size_t width, float *total) {
    /* A shuffle puts each code in the top byte of a lane, which is quicker than widening it. */
    __m256i early = _mm256_or_si256(_mm256_slli_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), 24), _mm256_set1_epi32(0x808080));
    __m256i late = _mm256_add_epi32(early, _mm256_set1_epi32(8 << 24));
    __m256 factors[TOGETHER];
    for (size_t i = 0; i < TOGETHER; i++) factors[i] = _mm256_set1_ps(weights[i] * 0x1p-24f);
    for (; start + 32 <= width; start += 32)
        for (size_t j = start; j < start + 32; j += 16) {
            __m256 first = _mm256_loadu_ps(total + j), second = _mm256_loadu_ps(total + j + 8);
            for (size_t i = 0; i < TOGETHER; i++) {
                __m256i codes = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(rows[i] + j)));
                first = _mm256_fmadd_ps(_mm256_cvtepi32_ps(_mm256_shuffle_epi8(codes, early)), factors[i], first);
                second = _mm256_fmadd_ps(_mm256_cvtepi32_ps(_mm256_shuffle_epi8(codes, late)), factors[i], second);
            }
            _mm256_storeu_ps(total + j, first), _mm256_storeu_ps(total + j + 8, second);
        }
    if (start < width) add_plainly(rows, weights, start, width, total);
}

AVX2 static void sum_in_avx2(const Matrix *matrix, const Words *words, const Terms *terms, float *scratch, float *total) {
    sum_by(add_in_avx2, matrix, words, terms, scratch, total);
}

static bool has_avx2(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }
#else
static bool has_avx2(void) { return false; }
#endif

/* Fills `total` with the direction of the terms' sum. */
static void sum_terms(const Matrix *matrix, const Words *words, const Terms *terms, float *scratch, float *total) {
#ifdef MAY_HAVE_AVX2
    if (uses_avx2) sum_in_avx2(matrix, words, terms, scratch, total);
    else
#endif
        sum_by(add_plainly, matrix, words, terms, scratch, total);
}
