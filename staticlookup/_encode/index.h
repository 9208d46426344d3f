/* Reading text eight bytes at a time, and finding a key's row. A key is known by its 64-bit hash alone. */

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __linux__
#include <sys/mman.h>
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the first byte of a number is taken for its lowest"
#endif

#ifdef __GNUC__
#define prefetch __builtin_prefetch
#define trailing_zeros (size_t) __builtin_ctzll
#else
#define prefetch (void)
static inline size_t trailing_zeros(uint64_t bits) {
    size_t count = 0;
    for (; !(bits & 1); bits >>= 1) count++;
    return count;
}
#endif

#define PADDING 48 /* bytes that may be read after a text */
#define LARGE_PAGE (2 << 20)
#define EACH 0x0101010101010101u
#define GOLDEN 0x9E3779B97F4A7C15u

#define NO_ROW 0x7FFFFFu /* the low 23 bits of a slot are its row, the next says that a phrase goes on from it, */
#define OPENS 0x800000u  /* and the rest are of its hash */
#define ENTRY (NO_ROW | OPENS)
#define SLOTS_TO_A_CELL 16 /* of the filter */

typedef unsigned char byte;
typedef struct { byte *at; size_t size; } Span;
typedef struct {
    uint64_t *slots;
    size_t mask;
    uint64_t *filter; /* a bit for each key, which stays in the processor's cache where the slots do not */
} Index;

static inline bool is_digit(byte c) { return (byte)(c - '0') < 10; }
static inline bool is_capital(byte c) { return (byte)(c - 'A') < 26; }
static inline bool is_small(byte c) { return (byte)(c - 'a') < 26; }
static inline bool is_latin(byte c) { return is_small(c | 32); }
static inline bool is_letter(byte c) { return is_latin(c) || c >= 0x80; }
static inline bool is_inside(byte c) { return is_letter(c) || is_digit(c); }
static inline byte lower(byte c) { return is_capital(c) ? c | 32 : c; }

static void make_lower(Span word) {
    for (size_t i = 0; i < word.size; i++) word.at[i] = lower(word.at[i]);
}

static inline uint64_t eight(const byte *at) {
    uint64_t bytes;
    memcpy(&bytes, at, 8);
    return bytes;
}

/* The top bit of each byte that is one of the 26 from `first` on. */
static inline uint64_t alphabetic(uint64_t bytes, byte first) {
    uint64_t low = bytes & 127 * EACH;
    return (low + (128 - first) * EACH) & ~((low + (128 - 26 - first) * EACH) | bytes) & 128 * EACH;
}

/* From here, 16 bytes have all bits set in the first `count`, which is at most 16. */
static inline const byte *mask_of(size_t count) {
    static const byte masks[32] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    return masks + 16 - count;
}

static inline uint64_t mixed(uint64_t hash) { return (hash ^ hash >> 32) * GOLDEN + 1; }

static inline uint64_t hash_sixteen(uint64_t hash, uint64_t first, uint64_t second) {
    hash = (hash ^ first) * GOLDEN;
    hash = (hash ^ hash >> 32 ^ second) * 0xD6E8FEB86659FD93u;
    return hash ^ hash >> 32;
}

/* Padding follows the text. */
static inline uint64_t hash_of(Span text, bool in_lower_case) {
    uint64_t hash = text.size * GOLDEN;
    for (size_t i = 0; i < text.size; i += 16) {
        const byte *mask = mask_of(text.size - i < 16 ? text.size - i : 16);
        uint64_t first = eight(text.at + i) & eight(mask), second = eight(text.at + i + 8) & eight(mask + 8);
        if (in_lower_case) first |= alphabetic(first, 'A') >> 2, second |= alphabetic(second, 'A') >> 2;
        hash = hash_sixteen(hash, first, second);
    }
    return hash;
}

static inline uint64_t hash_exact(Span text) { return hash_of(text, false); }
static inline uint64_t hash_lower(Span text) { return hash_of(text, true); }
static inline uint64_t hash_phrase(uint64_t opening, uint64_t last) { return mixed(opening) ^ last; }

static inline uint64_t tag_of(uint64_t hash) { return hash << 24; }
static inline size_t place_of(const Index *index, uint64_t hash) { return (size_t)(hash >> 40) & index->mask; }
static inline void fetch_slot(const Index *index, uint64_t hash) { prefetch(index->slots + place_of(index, hash)); }

/* The key's slot, or the free one where it would go. */
static inline uint64_t *slot_of(const Index *index, uint64_t hash) {
    size_t place = place_of(index, hash);
    while ((index->slots[place] & ~(uint64_t)ENTRY) != tag_of(hash) && index->slots[place]) place = (place + 1) & index->mask;
    return index->slots + place;
}

static inline uint64_t *filter_cell(const Index *index, uint64_t hash) { return index->filter + place_of(index, hash) / SLOTS_TO_A_CELL; }
static inline bool may_have(const Index *index, uint64_t hash) { return *filter_cell(index, hash) >> hash % 64 & 1; }
static inline void add_to_filter(Index *index, uint64_t hash) { *filter_cell(index, hash) |= (uint64_t)1 << hash % 64; }

/* The filter also has this for the lower case of each word with capitals. */
static inline uint64_t hash_cased(uint64_t lower) { return lower ^ 1; }

static inline uint64_t *claim_slot(Index *index, uint64_t hash) { return add_to_filter(index, hash), slot_of(index, hash); }

static inline size_t entry_of(const Index *index, uint64_t hash) {
    uint64_t slot = may_have(index, hash) ? *slot_of(index, hash) : 0;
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

/* Zeros, for a table that is read at random. With small pages, finding an address would take longer than reading it. */
static uint64_t *new_table(size_t count) {
#ifdef MADV_HUGEPAGE
    void *table;
    if (8 * count >= LARGE_PAGE && !posix_memalign(&table, LARGE_PAGE, 8 * count)) {
        madvise(table, 8 * count, MADV_HUGEPAGE);
        return memset(table, 0, 8 * count);
    }
#endif
    return calloc(count, 8);
}

/* Half of its slots stay free with so many entries, and some do with nearly twice as many. Its memory is one piece.
   One that is yet to grow takes memory only as it does. */
static bool new_index(size_t entries, bool is_growing, Index *index) {
    size_t size = 2;
    while (size <= 2 * entries) size *= 2;
    size_t count = size + size / SLOTS_TO_A_CELL + 1;
    uint64_t *slots = is_growing ? calloc(count, 8) : new_table(count);
    if (slots) *index = (Index){slots, size - 1, slots + size};
    return slots != NULL;
}

/* The first of these keys has that row. Padding follows them. */
static void add_keys(Span keys, size_t row, Index *index) {
    uint64_t opening = 0;
    for (size_t i = 0, start = 0; i < keys.size; i++) {
        byte c = keys.at[i];
        if (c != ' ' && c != '\n') continue;
        if (i > start) {
            Span word = {keys.at + start, i - start};
            uint64_t hash = hash_exact(word), lower = hash_lower(word);
            if (hash != lower) add_to_filter(index, hash_cased(lower));
            uint64_t *slot = claim_slot(index, opening = opening ? hash_phrase(opening, hash) : hash);
            if (!*slot) *slot = tag_of(opening) | NO_ROW;
            if (c == ' ') *slot |= OPENS;
            else if ((*slot & NO_ROW) == NO_ROW) *slot = (*slot & ~(uint64_t)NO_ROW) | row;
        }
        if (c == '\n') row++, opening = 0;
        start = i + 1;
    }
}
