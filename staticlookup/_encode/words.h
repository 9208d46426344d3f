/* `TableWords` and `Speller` of typos.py. */

#include <math.h>

#include "tokens.h"

#define FEWEST_LETTERS 3
#define MOST_LETTERS 24
#define MOST_LETTERS_OF_A_KEY 5
#define COMMONEST 100.0
#define RARE 100000.0
#define SYMBOLS 27
#define ANY_LETTER 27
#define LETTERS_TO_A_CELL 8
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
    uint64_t *cells; /* a Bloom filter of the letters that complete a key in which one is missing */
    int cell_bits;
    volatile uint64_t *innocent; /* the hashes of the latest tokens that were no typos; threads share it */
    float pairs[256][2]; /* the two levels of each byte */
    Block own, borrowed;
    const int32_t *rows;
    const float *surprises, *weights;
    size_t row_bytes;
    char type; /* as in Python's `struct`; B is two levels to a byte */
    float length;
} Words;

static void free_words(Words *words) {
    free(words->index.slots);
    free(words->cells);
    free((void *)words->innocent);
}

/* A pattern's hash is the sum of its letters, each times the factor of its place, so one letter is quick to change. */
static uint64_t factors[MOST_LETTERS + 2];

static inline uint64_t term_of(byte letter, size_t place) { return (uint64_t)(letter & 31) * factors[place]; }

static inline uint32_t turned(uint32_t bits, uint64_t count) { return bits << (count & 31) | bits >> (-count & 31); }

static inline uint64_t *cell_of(const Words *words, uint64_t pattern) { return words->cells + (pattern >> (64 - words->cell_bits)); }

/* A bit for each letter that may complete the pattern, from bit 0 for `a`. */
static inline uint32_t completions(const Words *words, uint64_t pattern) {
    uint64_t cell = *cell_of(words, pattern);
    return turned((uint32_t)cell, -(pattern >> 30)) & turned((uint32_t)(cell >> 32), -(pattern >> 35)) & ((1 << 26) - 1);
}

static void add_patterns(Span key, Words *words) {
    if (key.size > MOST_LETTERS + 1) return;
    uint64_t whole = 0;
    for (size_t i = 0; i < key.size; i++) {
        if (!is_latin(key.at[i])) return;
        whole += term_of(key.at[i], i);
    }
    for (size_t i = 0; i < key.size; i++) {
        uint64_t pattern = whole - term_of(key.at[i], i) + term_of(ANY_LETTER, i);
        uint32_t letter = 1u << ((key.at[i] & 31) - 1);
        *cell_of(words, pattern) |= turned(letter, pattern >> 30) | (uint64_t)turned(letter, pattern >> 35) << 32;
    }
}

/* Padding follows the keys. */
static bool index_words(Span keys, Words *words) {
    Index *index = &words->index;
    for (words->cell_bits = 1; words->cell_bits < 24 && (size_t)2 * LETTERS_TO_A_CELL << words->cell_bits < keys.size;) words->cell_bits++;
    words->cells = new_table((size_t)1 << words->cell_bits);
    words->innocent = calloc(1 << INNOCENT_BITS, sizeof(uint64_t));
    if (!words->cells || !words->innocent || !new_index(count_of('\n', keys), false, index)) return false;
    byte *end;
    for (size_t start = 0, position = 0; (end = memchr(keys.at + start, '\n', keys.size - start)); position++) {
        Span key = {keys.at + start, (size_t)(end - keys.at) - start};
        start += key.size + 1;
        if (!key.size || memchr(key.at, ' ', key.size)) continue;
        uint64_t exact = hash_exact(key), hash = hash_lower(key);
        fetch_slot(index, hash), fetch_slot(index, exact);
        if (words->weights) add_patterns(key, words);
        uint64_t *slot = claim_slot(index, hash);
        if (!*slot || (exact == hash && !(*slot & IS_IN_LOWER_CASE)))
            *slot = tag_of(hash) | position | (exact == hash ? IS_IN_LOWER_CASE : 0);
        if (!*(slot = claim_slot(index, exact))) *slot = tag_of(exact) | position;
    }
    return true;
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
typedef struct {
    Edit at[(MOST_LETTERS + 1) * 54];
    size_t count, size;
    byte word[MOST_LETTERS + PADDING]; /* in lower case, and then zeros */
} Edits;

/* `meant` has room for twice the longest word, and padding. */
static inline Span edited(const Edits *edits, const Edit *edit, byte *meant) {
    memcpy(meant, edits->word, MOST_LETTERS);
    memcpy(meant + edit->place, edit->put, 2);
    memcpy(meant + edit->place + edit->count, edits->word + edit->place + edit->taken, MOST_LETTERS + 16);
    return (Span){meant, edits->size - edit->taken + edit->count};
}

static inline void add_edit(const Words *words, Edits *edits, Edit edit) {
    byte meant[2 * MOST_LETTERS + PADDING];
    prefetch(filter_cell(&words->index, edit.hash = hash_exact(edited(edits, &edit, meant))));
    edits->at[edits->count++] = edit;
}

/* Lists those that give a key. */
static void list_edits(const Words *words, Span token, Edits *edits) {
    byte *word = memset(edits->word, 0, sizeof edits->word);
    size_t size = edits->size = token.size;
    uint64_t start = 0, rest = 0, later = 0, earlier = 0; /* the rest as it lies, one place later, and one earlier */
    for (size_t i = 0; i < size; i++) {
        word[i] = lower(token.at[i]);
        rest += term_of(word[i], i), later += term_of(word[i], i + 1), earlier += i ? term_of(word[i], i - 1) : 0;
    }
    /* At each place: a letter more, another letter, and a letter less or two swapped, each with a gap for one letter. */
    uint64_t patterns[MOST_LETTERS + 1][4];
    for (size_t i = 0; i <= size; i++) {
        byte got = word[i], after = word[i + 1];
        uint64_t gap = start + term_of(ANY_LETTER, i), *pattern = patterns[i];
        pattern[0] = gap + later;
        rest -= term_of(got, i), later -= term_of(got, i + 1), earlier -= i ? term_of(got, i - 1) : 0;
        pattern[1] = gap + rest;
        pattern[2] = after ? gap + earlier - term_of(after, i) : i ? start + term_of(ANY_LETTER, i - 1) - term_of(word[i - 1], i - 1) : 0;
        pattern[3] = gap + rest - term_of(after, i + 1) + term_of(got, i + 1);
        for (size_t j = 0; j < 4; j++) prefetch(cell_of(words, pattern[j]));
        start += term_of(got, i);
    }
    edits->count = 0;
    for (byte i = 0; i <= size; i++) {
        byte before = i ? word[i - 1] : 0, got = word[i], after = word[i + 1];
        uint32_t dropped = completions(words, patterns[i][0]), replaced = got ? completions(words, patterns[i][1]) : 0;
        for (uint32_t left = (dropped | replaced) & ~(got ? 1u << (got - 'a') : 0); left; left &= left - 1) {
            byte letter = (byte)trailing_zeros(left), wanted = 'a' + letter;
            if (dropped >> letter & 1) add_edit(words, edits, (Edit){0, wanted == before ? UNDOUBLED : DROPPED, i, 0, 1, {wanted}});
            if (replaced >> letter & 1) add_edit(words, edits, (Edit){0, REPLACED + (got - 'a') * 26 + letter, i, 1, 1, {wanted}});
        }
        if (!got || got == after) continue;
        if (completions(words, patterns[i][2]) >> ((after ? after : before) - 'a') & 1)
            add_edit(words, edits, (Edit){0, got == before ? DOUBLED : got == 's' && !after ? PLURAL : ADDED, i, 1, 0, {0}});
        if (after && completions(words, patterns[i][3]) >> (after - 'a') & 1) add_edit(words, edits, (Edit){0, SWAPPED, i, 2, 2, {after, got}});
    }
    size_t real = 0;
    for (size_t i = 0; i < edits->count; i++)
        if (entry_of(&words->index, edits->at[i].hash) != NO_ROW) edits->at[real++] = edits->at[i];
    edits->count = real;
}

static inline volatile uint64_t *innocent_of(const Words *words, uint64_t hash) { return words->innocent + (hash >> (64 - INNOCENT_BITS)); }

/* `own` is the token's position among the words, or NO_ROW. */
static bool may_be_typo(const Words *words, Span token, size_t own) {
    if (!words->weights || token.size < FEWEST_LETTERS || token.size > MOST_LETTERS || !is_latin(*token.at)) return false;
    if (own != NO_ROW && (is_capital(*token.at) || token.size > MOST_LETTERS_OF_A_KEY)) return false;
    for (size_t i = 1; i < token.size; i++)
        if (!is_small(token.at[i])) return false;
    uint64_t hash = hash_exact(token);
    return *innocent_of(words, hash) != hash;
}

/* The hash of the key that the token stands for, or 0. `read` holds the keys of the sentence rows. */
static uint64_t likeliest(const Words *words, const Index *read, Span token, const Edits *edits, size_t own, size_t pieces) {
    const byte *word = edits->word;
    byte meant[2 * MOST_LETTERS + PADDING];
    size_t size = token.size;
    const float *weight = words->weights;
    double surprise = surprise_of(words, word, size), total = 0, most = 0;
    double shared = weight[ANY] + weight[LETTERS] * (double)size + weight[SHORTNESS] * 10.0 / size +
                    weight[CAPITAL] * is_capital(*token.at) + weight[SURPRISE_BY_LETTER] * surprise / (size + 1) +
                    weight[PIECES] * (double)pieces;
    if (own != NO_ROW) shared += weight[HAS_A_ROW] + weight[OWN_RARITY] * log((own + COMMONEST) / RARE);
    uint64_t best = 0;
    for (const Edit *edit = edits->at; edit < edits->at + edits->count; edit++) {
        size_t entry = entry_of(&words->index, edit->hash), length = edited(edits, edit, meant).size;
        double odds = exp(shared + weight[edit->weight] + weight[RARITY] * log((entry & NO_ROW) + COMMONEST) +
                          weight[NAME] * !(entry & IS_IN_LOWER_CASE) +
                          weight[NO_SENTENCE_ROW] * (row_of(read, edit->hash) == NO_ROW) +
                          weight[ADDED_SURPRISE] * (surprise - surprise_of(words, meant, length)) +
                          weight[FIRST_LETTER] * (*meant != *word) + weight[LAST_LETTER] * (meant[length - 1] != word[size - 1]));
        total += odds;
        if (odds > most) most = odds, best = edit->hash;
    }
    return total > 1 ? best : 0;
}
