/* `TableWords` and `Speller` of typos.py. */

#include <math.h>

#include "index.h"

#define FEWEST_LETTERS 3
#define MOST_LETTERS 24
#define MOST_LETTERS_OF_A_KEY 5
#define COMMONEST 100.0
#define RARE 100000.0
#define SYMBOLS 27
#define FILTER_BITS 21
#define INNOCENT_BITS 14
#define IS_IN_LOWER_CASE OPENS /* no phrase goes on from these keys, so the bit is free */

enum {
    ANY, LETTERS, SHORTNESS, CAPITAL, HAS_A_ROW, OWN_RARITY, SURPRISE_BY_LETTER, PIECES,
    RARITY, NAME, NO_SENTENCE_ROW, ADDED_SURPRISE, FIRST_LETTER, LAST_LETTER,
    UNDOUBLED, DROPPED, DOUBLED, PLURAL, ADDED, SWAPPED, REPLACED = SWAPPED + 5, WEIGHTS = REPLACED + 26 * 26,
};

typedef struct { const byte *at; size_t count; } Block;
typedef struct {
    Index index;
    uint64_t *filter; /* a bit for each key, which fits the processor's cache where the index does not */
    volatile uint64_t *innocent; /* the hashes of the latest tokens that were no typos; threads share it */
    float pairs[256][2]; /* the two levels of each byte */
    Block own, borrowed;
    const int32_t *rows;
    const float *surprises, *weights;
    size_t row_bytes;
    char type; /* as in Python's `struct`; B is two levels to a byte */
    float length;
} Words;

static inline size_t top_bits(uint64_t hash, int count) { return (size_t)(hash * GOLDEN >> (64 - count)); }

static void free_words(Words *words) {
    free(words->index.slots);
    free(words->filter);
    free((void *)words->innocent);
}

static bool index_words(Span keys, Words *words) {
    Index *index = &words->index;
    words->filter = calloc(1 << FILTER_BITS >> 6, sizeof(uint64_t));
    words->innocent = calloc(1 << INNOCENT_BITS, sizeof(uint64_t));
    if (!words->filter || !words->innocent || !new_index(count_of('\n', keys), index)) return false;
    for (size_t start = 0, end, position = 0; start < keys.size; start = end + 1, position++) {
        uint64_t exact = EMPTY_HASH, hash = EMPTY_HASH;
        bool is_single = true;
        for (end = start; end < keys.size && keys.at[end] != '\n'; end++) {
            exact = hash_byte(exact, keys.at[end]);
            hash = hash_byte(hash, lower(keys.at[end]));
            is_single &= keys.at[end] != ' ';
        }
        if (!is_single || end == start || end == keys.size) continue;
        size_t bit = top_bits(hash, FILTER_BITS);
        words->filter[bit / 64] |= (uint64_t)1 << bit % 64;
        uint64_t *slot = slot_of(index, hash);
        if (!*slot || (exact == hash && !(*slot & IS_IN_LOWER_CASE)))
            *slot = tag_of(hash) | position | (exact == hash ? IS_IN_LOWER_CASE : 0);
        if (!*(slot = slot_of(index, exact))) *slot = tag_of(exact) | position;
    }
    return true;
}

static inline double square_of(const float *vector, size_t width) {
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
static inline void add_word(const Words *words, size_t position, float weight, size_t width, float *scratch, float *total) {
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

static double surprise_of(const Words *words, const byte *word, size_t size) {
    double surprise = 0;
    for (size_t i = 0, triple = 0; i <= size; i++) {
        triple = triple % (SYMBOLS * SYMBOLS) * SYMBOLS + (i < size ? (size_t)(word[i] - 'a' + 1) : 0);
        surprise += words->surprises[triple];
    }
    return surprise;
}

/* What was meant is the word with `put` in place of `taken` letters from `place` on. */
typedef struct { uint64_t hash; uint16_t weight; byte place, taken, count, put[2]; } Edit;
typedef struct { Edit at[(MOST_LETTERS + 1) * 54]; size_t count; const Words *words; Span word; } Edits;

static inline void add_edit(Edits *edits, uint64_t hash, Edit edit) {
    for (size_t i = 0; i < edit.count; i++) hash = hash_byte(hash, edit.put[i]);
    for (size_t i = edit.place + edit.taken; i < edits->word.size; i++) hash = hash_byte(hash, edits->word.at[i]);
    size_t bit = top_bits(edit.hash = hash, FILTER_BITS);
    if (!(edits->words->filter[bit / 64] >> bit % 64 & 1)) return;
    prefetch(edits->words->index.slots + place_of(&edits->words->index, hash));
    edits->at[edits->count++] = edit;
}

/* The word is followed by a zero byte. */
static void list_edits(Edits *edits) {
    const byte *word = edits->word.at;
    uint64_t start = EMPTY_HASH;
    for (byte i = 0; i <= edits->word.size; start = hash_byte(start, word[i++])) {
        byte before = i ? word[i - 1] : 0, got = word[i], after = got ? word[i + 1] : 0;
        for (byte wanted = 'a'; wanted <= 'z'; wanted++) {
            if (wanted == got) continue;
            add_edit(edits, start, (Edit){0, wanted == before ? UNDOUBLED : DROPPED, i, 0, 1, {wanted}});
            if (got) add_edit(edits, start, (Edit){0, REPLACED + (got - 'a') * 26 + wanted - 'a', i, 1, 1, {wanted}});
        }
        if (!got || got == after) continue;
        add_edit(edits, start, (Edit){0, got == before ? DOUBLED : got == 's' && !after ? PLURAL : ADDED, i, 1, 0, {0}});
        if (after) add_edit(edits, start, (Edit){0, SWAPPED, i, 2, 2, {after, got}});
    }
}

/* `own` is the token's position among the words, or NO_ROW. */
static bool may_be_typo(const Words *words, Span token, size_t own) {
    if (!words->weights || token.size < FEWEST_LETTERS || token.size > MOST_LETTERS || !is_latin(*token.at)) return false;
    if (own != NO_ROW && (is_capital(*token.at) || token.size > MOST_LETTERS_OF_A_KEY)) return false;
    for (size_t i = 1; i < token.size; i++)
        if (!is_small(token.at[i])) return false;
    uint64_t hash = hash_exact(token);
    return words->innocent[top_bits(hash, INNOCENT_BITS)] != hash;
}

/* The hash of the key that the token stands for, or 0. `read` holds the keys of the sentence rows. */
static uint64_t likeliest(const Words *words, const Index *read, Span token, size_t own, size_t pieces) {
    byte word[MOST_LETTERS + 1] = {0}, meant[MOST_LETTERS + 2];
    size_t size = token.size;
    for (size_t i = 0; i < size; i++) word[i] = lower(token.at[i]);
    Edits edits;
    edits.count = 0, edits.words = words, edits.word = (Span){word, size};
    list_edits(&edits);

    const float *weight = words->weights;
    double surprise = surprise_of(words, word, size), total = 0, most = 0;
    double shared = weight[ANY] + weight[LETTERS] * (double)size + weight[SHORTNESS] * 10.0 / size +
                    weight[CAPITAL] * is_capital(*token.at) + weight[SURPRISE_BY_LETTER] * surprise / (size + 1) +
                    weight[PIECES] * (double)pieces;
    if (own != NO_ROW) shared += weight[HAS_A_ROW] + weight[OWN_RARITY] * log((own + COMMONEST) / RARE);
    uint64_t best = 0;
    for (const Edit *edit = edits.at; edit < edits.at + edits.count; edit++) {
        size_t entry = entry_of(&words->index, edit->hash), length = size - edit->taken + edit->count;
        if (entry == NO_ROW) continue;
        memcpy(meant, word, edit->place);
        memcpy(meant + edit->place, edit->put, edit->count);
        memcpy(meant + edit->place + edit->count, word + edit->place + edit->taken, size - edit->place - edit->taken);
        double odds = exp(shared + weight[edit->weight] + weight[RARITY] * log((entry & NO_ROW) + COMMONEST) +
                          weight[NAME] * !(entry & IS_IN_LOWER_CASE) +
                          weight[NO_SENTENCE_ROW] * (row_of(read, edit->hash) == NO_ROW) +
                          weight[ADDED_SURPRISE] * (surprise - surprise_of(words, meant, length)) +
                          weight[FIRST_LETTER] * (*meant != *word) + weight[LAST_LETTER] * (meant[length - 1] != word[size - 1]));
        total += odds;
        if (odds > most) most = odds, best = edit->hash;
    }
    if (total > 1) return best;
    words->innocent[top_bits(hash_exact(token), INNOCENT_BITS)] = hash_exact(token);
    return 0;
}
