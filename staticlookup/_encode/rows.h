/* `PythonVocabulary.rows` of sentence_rows.py. */

#include "words.h"

#define HASHED_ROWS 1024
#define HASHED_TO_A_WORD 8
#define LONGEST_WORD 100
#define LONGEST_PIECE 32
#define SHORTEST_INNER_WORD 4
#define FIRST_WORD OPENS /* the table's words are numbered from here, after any sentence row */

typedef struct { uint32_t *at; size_t count, room; } Rows;
typedef struct {
    Index index;
    Words words;     /* it has no slots until they are given */
    bool is_growing; /* each token has a row as it is written, or will be given one */
} Keys;

/* Whether there was a row to add. `make_room` comes first. */
static inline bool add_row(Rows *rows, size_t row) {
    if (row != NO_ROW) rows->at[rows->count++] = (uint32_t)row;
    return row != NO_ROW;
}

/* Gives the array with room for `needed` items, which is more than none; or NULL, and the array stays. */
static inline void *with_room(void *at, size_t *room, size_t needed, size_t item_size) {
    if (needed <= *room) return at;
    if ((at = realloc(at, 2 * needed * item_size))) *room = 2 * needed;
    return at;
}

static inline bool make_room(Rows *rows, size_t more) {
    uint32_t *at = with_room(rows->at, &rows->room, rows->count + more, sizeof *at);
    return at && (rows->at = at);
}

static void add_hashed(Span word, Rows *rows) {
    uint64_t hash = 0xCBF29CE484222325u; /* FNV-1a */
    for (size_t i = 0; i < word.size; i++) hash = (hash ^ lower(word.at[i])) * 0x100000001B3u;
    for (int i = 0; i < HASHED_TO_A_WORD; i++) add_row(rows, ((hash = mixed(hash)) >> 32) % HASHED_ROWS);
}

static bool add_pieces(const Index *index, Span word, Rows *rows) {
    byte room[2 + LONGEST_WORD + PADDING], *letters = room + 2;
    memset(letters + word.size, 0, 16);
    for (size_t i = 0; i < word.size; i++) letters[i] = lower(word.at[i]);
    size_t before = rows->count;
    for (size_t start = 0, size; start < word.size; start += size) {
        byte *piece = letters + start;
        piece[-2] = piece[-1] = '#';
        for (size = word.size - start < LONGEST_PIECE ? word.size - start : LONGEST_PIECE; size; size--) {
            if (start && add_row(rows, row_of(index, hash_exact((Span){piece - 2, size + 2})))) break;
            if ((!start || size >= SHORTEST_INNER_WORD) && add_row(rows, row_of(index, hash_exact((Span){piece, size})))) break;
        }
        if (!size) {
            rows->count = before;
            return false;
        }
    }
    return true;
}

static size_t unstretched_row(const Index *index, Span word) {
    bool is_stretched = false;
    for (size_t i = 2; i < word.size; i++) is_stretched |= !(((word.at[i] ^ word.at[i - 1]) | (word.at[i] ^ word.at[i - 2])) & ~32);
    if (!is_stretched) return NO_ROW;
    byte letters[2][LONGEST_WORD + PADDING] = {0};
    Span doubled = {letters[0], 0}, single = {letters[1], 0};
    for (size_t i = 0, run; i < word.size; i += run) {
        byte c = lower(word.at[i]);
        for (run = 1; is_small(c) && i + run < word.size && lower(word.at[i + run]) == c;) run++;
        doubled.at[doubled.size++] = single.at[single.size++] = c;
        if (run > 1) doubled.at[doubled.size++] = c;
        if (run == 2) single.at[single.size++] = c;
    }
    size_t row = doubled.size == single.size ? NO_ROW : row_of(index, hash_exact(doubled));
    return doubled.size == single.size || row != NO_ROW ? row : row_of(index, hash_exact(single));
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

/* The hash of the word that a typo stands for, or 0. */
static uint64_t corrected(const Keys *keys, Span word, size_t own, Rows *rows) {
    Edits edits;
    uint64_t meant = 0;
    list_edits(&keys->words, word, &edits);
    if (edits.count) {
        size_t before = rows->count;
        add_pieces(&keys->index, word, rows);
        meant = likeliest(&keys->words, &keys->index, word, &edits, own, rows->count - before);
        rows->count = before;
    }
    if (!meant) *innocent_of(&keys->words, hash_exact(word)) = hash_exact(word);
    return meant;
}

/* Gives the hash of the word that was meant, in lower case. */
static uint64_t add_unlisted(const Keys *keys, const Token *token, Rows *rows) {
    const Index *index = &keys->index;
    Span word = text_of(token);
    if (word.size > LONGEST_WORD) return add_hashed(word, rows), token->hash;
    if (add_row(rows, unstretched_row(index, word))) return token->hash;
    size_t own = word_position(keys, word);
    uint64_t meant = may_be_typo(&keys->words, word, own) ? corrected(keys, word, own, rows) : 0;
    if (meant && (add_row(rows, row_of(index, meant)) || add_position(rows, row_of(&keys->words.index, meant)))) return meant;
    if (!add_position(rows, own) && !add_parts(keys, word, rows)) add_hashed(word, rows);
    return token->hash;
}

static uint64_t any_number_hash;

/* Whether the token has a sentence row, or needs none. */
static inline bool add_listed(const Keys *keys, const Token *token, Rows *rows) {
    if (token->may_be_cased && add_row(rows, row_of(&keys->index, hash_exact(token->text)))) return true;
    if (keys->is_growing) return !token->keeps_capitals && add_row(rows, token->entry & NO_ROW);
    if (token->kind != NUMBER) return add_row(rows, token->entry & NO_ROW);
    if (!add_row(rows, token->entry & NO_ROW)) add_row(rows, row_of(&keys->index, any_number_hash));
    return add_hashed(token->text, rows), true;
}

typedef enum { DONE, NO_MEMORY, UNLISTED } Outcome;

/* Looks every token up, and starts to fetch what those without a row will need. */
static void look_up(const Keys *keys, Tokens *tokens) {
    const Index index = keys->index, *words = &keys->words.index;
    for (Token *token = tokens->first, *end = tokens->end; token < end; token++) {
        uint64_t slot = *slot_of(&index, token->hash);
        token->entry = slot ? (uint32_t)slot & ENTRY : NO_ROW;
        if (slot || !words->slots) continue;
        uint64_t exact = token->keeps_capitals ? hash_exact(token->text) : token->hash;
        fetch_slot(words, exact), prefetch(filter_cell(words, exact)), prefetch(filter_cell(words, token->hash));
        prefetch((void *)innocent_of(&keys->words, exact));
    }
}

/* The list of capitalised words has served, and now holds the tokens that may open a phrase. */
static Outcome add_phrases(const Index *index, Tokens *tokens, Rows *rows) {
    Token **openings = tokens->capitalised, **last_opening = openings, *end = tokens->end;
    for (Token *token = tokens->first; token + 1 < end; token++) {
        *last_opening = token;
        last_opening += (token->entry >= OPENS) & may_have(index, hash_phrase(token->hash, token[1].hash));
    }
    for (Token **each = openings; each < last_opening; each++) fetch_slot(index, hash_phrase((*each)->hash, (*each)[1].hash));
    for (; openings < last_opening; openings++) {
        uint64_t hash = (*openings)->hash;
        size_t entry = OPENS;
        for (Token *last = *openings + 1; entry & OPENS && last < end; last++) {
            if (!make_room(rows, 1)) return NO_MEMORY;
            add_row(rows, (entry = entry_of(index, hash = hash_phrase(hash, last->hash))) & NO_ROW);
        }
    }
    return DONE;
}

/* With `listed_only`, it stops at a token that has no sentence row. */
static Outcome find_rows(const Keys *keys, Tokens *tokens, bool listed_only, Rows *rows) {
    const Index index = keys->index;
    const bool is_growing = keys->is_growing;
    Token *end = tokens->end;
    rows->count = 0;
    if (!make_room(rows, (size_t)(end - tokens->first) + 1)) return NO_MEMORY;
    look_up(keys, tokens);
    uint32_t *next = rows->at;
    for (Token *token = tokens->first; token < end; token++) {
        uint32_t row = *next = token->entry & NO_ROW;
        bool is_break = token->kind == BREAK, is_cased = is_growing ? token->keeps_capitals : token->may_be_cased;
        if (is_break | ((row != NO_ROW) & !is_cased & (token->kind != NUMBER))) {
            next += !is_break;
            continue;
        }
        rows->count = (size_t)(next - rows->at);
        if (!make_room(rows, (size_t)(end - token) + LONGEST_WORD + HASHED_TO_A_WORD)) return NO_MEMORY;
        if (!add_listed(keys, token, rows)) {
            if (listed_only) return UNLISTED;
            token->hash = add_unlisted(keys, token, rows);
            token->entry = (uint32_t)entry_of(&index, token->hash);
        }
        next = rows->at + rows->count;
    }
    rows->count = (size_t)(next - rows->at);
    return add_phrases(&index, tokens, rows);
}
