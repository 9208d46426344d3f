/* `PythonVocabulary.rows` of sentence_rows.py. */

#include "words.h"

#define HASHED_ROWS 1024
#define HASHED_TO_A_WORD 8
#define LONGEST_WORD 100
#define LONGEST_PIECE 32
#define SHORTEST_INNER_WORD 4
#define FIRST_WORD OPENS /* the table's words are numbered from here, after any sentence row */

typedef struct { size_t *at, count, room; } Rows;
typedef struct {
    Index index;
    Words words;     /* it has no slots until they are given */
    bool is_growing; /* each token has a row as it is written, or will be given one */
} Keys;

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

static size_t unstretched_row(const Index *index, Span word) {
    uint64_t doubled = EMPTY_HASH, single = EMPTY_HASH;
    for (size_t i = 0, run; i < word.size; i += run) {
        byte c = lower(word.at[i]);
        for (run = 1; is_small(c) && i + run < word.size && lower(word.at[i + run]) == c;) run++;
        doubled = hash_byte(run > 1 ? hash_byte(doubled, c) : doubled, c);
        single = hash_byte(run == 2 ? hash_byte(single, c) : single, c);
    }
    size_t row = doubled == single ? NO_ROW : row_of(index, doubled);
    return doubled == single || row != NO_ROW ? row : row_of(index, single);
}

static size_t word_position(const Keys *keys, Span word) {
    return keys->words.index.slots ? row_in_any_case(&keys->words.index, word) : NO_ROW;
}

static inline bool add_position(Rows *rows, size_t position) {
    return position != NO_ROW && add_row(rows, FIRST_WORD + position);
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
static bool add_parts(const Keys *keys, Span word, Rows *rows) {
    const Index *index = &keys->index;
    bool is_read = true;
    for (size_t start = 0; start < word.size;) {
        Span part = {word.at + start, part_size((Span){word.at + start, word.size - start})};
        size_t apostrophe = *part.at == '\'';
        is_read &= part.size && (add_row(rows, row_in_any_case(index, part)) || add_position(rows, word_position(keys, part)) ||
                                 add_pieces(index, (Span){part.at + apostrophe, part.size - apostrophe}, rows));
        start += part.size ? part.size : 1;
    }
    return is_read;
}

/* Gives the hash of the word that was meant, in lower case. */
static uint64_t add_unlisted(const Keys *keys, Token token, Rows *rows) {
    const Index *index = &keys->index;
    Span word = token.text;
    if (word.size > LONGEST_WORD) return add_hashed(token.hash, rows), token.hash;
    if (add_row(rows, unstretched_row(index, word))) return token.hash;
    size_t own = word_position(keys, word), before = rows->count;
    if (may_be_typo(&keys->words, word, own)) {
        add_pieces(index, word, rows);
        uint64_t meant = likeliest(&keys->words, index, word, own, rows->count - before);
        rows->count = before;
        if (meant && (add_row(rows, row_of(index, meant)) || add_position(rows, row_of(&keys->words.index, meant))))
            return meant;
    }
    if (!add_position(rows, own) && !add_parts(keys, word, rows)) add_hashed(token.hash, rows);
    return token.hash;
}

/* Whether the token has a sentence row, or needs none. */
static inline bool add_listed(const Keys *keys, const Token *token, Rows *rows) {
    if (token->kind == STOP || token->kind == PAUSE) return true;
    uint64_t exact = token->may_have_capital ? hash_exact(token->text) : token->hash;
    if (exact != token->hash && add_row(rows, row_of(&keys->index, exact))) return true;
    if (keys->is_growing) return exact == token->hash && add_row(rows, token->entry & NO_ROW);
    return add_row(rows, token->entry & NO_ROW) ||
           (token->kind == NUMBER && (add_row(rows, row_in_any_case(&keys->index, (Span){(byte *)"<number>", 8})), true));
}

typedef enum { DONE, NO_MEMORY, UNLISTED } Outcome;

/* With `listed_only`, it stops at a token that has no sentence row. */
static Outcome find_rows(const Keys *keys, Tokens *tokens, bool listed_only, Rows *rows) {
    const Index *index = &keys->index;
    rows->count = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        prefetch(index->slots + place_of(index, tokens->at[i].hash));
        if (i) prefetch(index->slots + place_of(index, hash_phrase(tokens->at[i - 1].hash, tokens->at[i].hash)));
    }
    for (Token *token = tokens->at; token < tokens->at + tokens->count; token++) {
        if (!make_room(rows)) return NO_MEMORY;
        token->entry = (uint32_t)entry_of(index, token->hash);
        if (!add_listed(keys, token, rows)) {
            if (listed_only) return UNLISTED;
            token->hash = add_unlisted(keys, *token, rows);
            token->entry = (uint32_t)entry_of(index, token->hash);
        } else if (token->kind == NUMBER && !keys->is_growing) add_hashed(token->hash, rows);
    }
    for (size_t i = 0; i + 1 < tokens->count; i++) {
        uint64_t hash = tokens->at[i].hash;
        size_t entry = tokens->at[i].entry;
        for (size_t next = i + 1; entry & OPENS && next < tokens->count; next++) {
            if (!make_room(rows)) return NO_MEMORY;
            hash = hash_phrase(hash, tokens->at[next].hash);
            entry = entry_of(index, hash);
            add_row(rows, entry & NO_ROW);
        }
    }
    return DONE;
}
