/* `PythonVocabulary.rows` of sentence_rows.py. A key is known by its 64-bit FNV-1a hash alone. */

#include "tokens.h"

#define HASHED_ROWS 1024
#define HASHED_TO_A_WORD 8
#define LONGEST_WORD 100
#define LONGEST_PIECE 32
#define SHORTEST_INNER_WORD 4
#define NO_ROW 0x7FFFFFu /* the low 23 bits of a slot are its row, the next says that a phrase goes on from it, */
#define OPENS 0x800000u  /* and the rest are of its hash */
#define ENTRY (NO_ROW | OPENS)
#define GOLDEN 0x9E3779B97F4A7C15u

typedef struct { uint64_t *slots; size_t mask; } Index;
typedef struct { size_t *at, count, room; } Rows;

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

static bool build_index(Span keys, Index *index) {
    size_t size = 2, entries = count_of('\n', keys) + count_of(' ', keys), row = 0;
    while (size < 2 * entries) size *= 2;
    *index = (Index){calloc(size, sizeof(uint64_t)), size - 1};
    uint64_t hash = EMPTY_HASH, opening = 0;
    for (size_t i = 0; index->slots && i < keys.size; i++) {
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
    return index->slots != NULL;
}

/* Whether there was a row to add. `make_room` comes first. */
static inline bool add_row(Rows *rows, size_t row) {
    if (row != NO_ROW) rows->at[rows->count++] = row;
    return row != NO_ROW;
}

/* For one more token. */
static inline bool make_room(Rows *rows) {
    size_t needed = rows->count + LONGEST_WORD + HASHED_TO_A_WORD;
    if (needed <= rows->room) return true;
    size_t *larger = realloc(rows->at, 2 * needed * sizeof(size_t));
    if (larger) *rows = (Rows){larger, rows->count, 2 * needed};
    return larger != NULL;
}

static void add_hashed(uint64_t hash, Rows *rows) {
    for (int i = 0; i < HASHED_TO_A_WORD; i++) add_row(rows, ((hash = mixed(hash)) >> 32) % HASHED_ROWS);
}

static bool add_pieces(const Index *index, Span word, Rows *rows) {
    size_t before = rows->count;
    for (size_t start = 0, size; start < word.size; start += size) {
        uint64_t whole[LONGEST_PIECE + 1] = {EMPTY_HASH}, continuing[LONGEST_PIECE + 1];
        continuing[0] = hash_byte(hash_byte(EMPTY_HASH, '#'), '#');
        for (size = 0; size < LONGEST_PIECE && start + size < word.size; size++) {
            whole[size + 1] = hash_byte(whole[size], lower(word.at[start + size]));
            continuing[size + 1] = hash_byte(continuing[size], lower(word.at[start + size]));
        }
        for (; size; size--) {
            if (start && add_row(rows, row_of(index, continuing[size]))) break;
            if ((!start || size >= SHORTEST_INNER_WORD) && add_row(rows, row_of(index, whole[size]))) break;
        }
        if (!size) {
            rows->count = before;
            return false;
        }
    }
    return true;
}

static bool add_unstretched(const Index *index, Span word, Rows *rows) {
    uint64_t doubled = EMPTY_HASH, single = EMPTY_HASH;
    for (size_t i = 0, run; i < word.size; i += run) {
        byte c = lower(word.at[i]);
        for (run = 1; is_small(c) && i + run < word.size && lower(word.at[i + run]) == c;) run++;
        doubled = hash_byte(run > 1 ? hash_byte(doubled, c) : doubled, c);
        single = hash_byte(run == 2 ? hash_byte(single, c) : single, c);
    }
    return doubled != single && (add_row(rows, row_of(index, doubled)) || add_row(rows, row_of(index, single)));
}

/* The size of the part, as in `word_parts`, that `rest` starts with; 0 if it starts with none. */
static size_t part_size(Span rest) {
    size_t start = rest.at[0] == '\'', end = start;
    if (is_digit(rest.at[0])) {
        while (end < rest.size && is_digit(rest.at[end])) end++;
        return end;
    }
    while (end < rest.size && is_capital(rest.at[end])) end++;
    if (end - start > 1 && end < rest.size && is_letter(rest.at[end])) return end - 1;
    while (end < rest.size && is_letter(rest.at[end]) && !is_capital(rest.at[end])) end++;
    return end > start ? end : 0;
}

/* Whether the parts cover the word. */
static bool add_parts(const Index *index, Span word, Rows *rows) {
    bool is_read = true;
    for (size_t start = 0; start < word.size;) {
        Span part = {word.at + start, part_size((Span){word.at + start, word.size - start})};
        size_t apostrophe = *part.at == '\'';
        is_read &= part.size && (add_row(rows, row_in_any_case(index, part)) ||
                                 add_pieces(index, (Span){part.at + apostrophe, part.size - apostrophe}, rows));
        start += part.size ? part.size : 1;
    }
    return is_read;
}

/* `hash` and `row` are those of the token in lower case. */
static inline void add_token_rows(const Index *index, Token token, uint64_t hash, size_t row, Rows *rows) {
    Span word = token.text;
    if (token.kind == NUMBER) {
        if (!add_row(rows, row)) add_row(rows, row_in_any_case(index, (Span){(byte *)"<number>", 8}));
        add_hashed(hash, rows);
    } else if (token.kind != STOP && token.kind != PAUSE) {
        uint64_t exact = token.may_have_capital ? hash_exact(word) : hash;
        if ((exact != hash && add_row(rows, row_of(index, exact))) || add_row(rows, row)) return;
        if (word.size > LONGEST_WORD || !(add_unstretched(index, word, rows) || add_parts(index, word, rows)))
            add_hashed(hash, rows);
    }
}

/* False if memory ran out. */
static bool find_rows(const Index *index, const Tokens *tokens, Rows *rows) {
    rows->count = 0;
#ifdef __GNUC__
    for (size_t i = 0; i < tokens->count; i++) {
        __builtin_prefetch(index->slots + place_of(index, tokens->at[i].hash));
        if (i) __builtin_prefetch(index->slots + place_of(index, hash_phrase(tokens->at[i - 1].hash, tokens->at[i].hash)));
    }
#endif
    for (size_t i = 0; i < tokens->count; i++) {
        if (!make_room(rows)) return false;
        uint64_t hash = tokens->at[i].hash;
        size_t entry = entry_of(index, hash);
        add_token_rows(index, tokens->at[i], hash, entry & NO_ROW, rows);
        for (size_t next = i + 1; entry & OPENS && next < tokens->count; next++) {
            if (!make_room(rows)) return false;
            hash = hash_phrase(hash, tokens->at[next].hash);
            entry = entry_of(index, hash);
            add_row(rows, entry & NO_ROW);
        }
    }
    return true;
}
