/* Finding a key's row. A key is known by its 64-bit FNV-1a hash alone. */

#include "tokens.h"

#ifdef __GNUC__
#define prefetch __builtin_prefetch
#else
#define prefetch (void)
#endif

#define NO_ROW 0x7FFFFFu /* the low 23 bits of a slot are its row, the next says that a phrase goes on from it, */
#define OPENS 0x800000u  /* and the rest are of its hash */
#define ENTRY (NO_ROW | OPENS)
#define GOLDEN 0x9E3779B97F4A7C15u

typedef struct { uint64_t *slots; size_t mask; } Index;

static inline uint64_t hash_exact(Span text) {
    uint64_t hash = EMPTY_HASH;
    for (size_t i = 0; i < text.size; i++) hash = hash_byte(hash, text.at[i]);
    return hash;
}

static inline uint64_t mixed(uint64_t hash) { return (hash ^ hash >> 32) * GOLDEN + 1; }

static inline uint64_t tag_of(uint64_t hash) { return hash << 24; }

static inline uint64_t hash_phrase(uint64_t opening, uint64_t last) { return mixed(opening) ^ last; }

static inline size_t place_of(const Index *index, uint64_t hash) { return (size_t)(mixed(hash) >> 32) & index->mask; }

/* The key's slot, or the free one where it would go. */
static inline uint64_t *slot_of(const Index *index, uint64_t hash) {
    size_t place = place_of(index, hash);
    while (index->slots[place] && (index->slots[place] & ~(uint64_t)ENTRY) != tag_of(hash)) place = (place + 1) & index->mask;
    return index->slots + place;
}

static inline size_t entry_of(const Index *index, uint64_t hash) {
    uint64_t slot = *slot_of(index, hash);
    return slot ? slot & ENTRY : NO_ROW;
}

static inline size_t row_of(const Index *index, uint64_t hash) { return entry_of(index, hash) & NO_ROW; }

static size_t row_in_any_case(const Index *index, Span word) {
    size_t row = row_of(index, hash_exact(word));
    return row != NO_ROW ? row : row_of(index, hash_lower(word));
}

static size_t count_of(byte c, Span text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++) count += text.at[i] == c;
    return count;
}

/* Half of its slots stay free with so many entries, and some do with nearly twice as many. */
static bool new_index(size_t entries, Index *index) {
    size_t size = 2;
    while (size <= 2 * entries) size *= 2;
    *index = (Index){calloc(size, sizeof(uint64_t)), size - 1};
    return index->slots != NULL;
}

/* The first of these keys has that row. */
static void add_keys(Span keys, size_t row, Index *index) {
    uint64_t hash = EMPTY_HASH, opening = 0;
    for (size_t i = 0; i < keys.size; i++) {
        byte c = keys.at[i];
        if ((c == ' ' || c == '\n') && hash != EMPTY_HASH) {
            opening = opening ? hash_phrase(opening, hash) : hash;
            uint64_t *slot = slot_of(index, opening);
            if (!*slot) *slot = tag_of(opening) | NO_ROW;
            if (c == ' ') *slot |= OPENS;
            else if ((*slot & NO_ROW) == NO_ROW) *slot = (*slot & ~(uint64_t)NO_ROW) | row;
        }
        row += c == '\n';
        if (c == '\n') opening = 0;
        hash = c == '\n' || c == ' ' ? EMPTY_HASH : hash_byte(hash, c);
    }
}
