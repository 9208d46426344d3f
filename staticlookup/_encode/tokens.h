/* `split_tokens` of _text/tokens.py. A text is followed by a zero byte, as Python's bytes are. */

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define EMPTY_HASH 0xCBF29CE484222325u

typedef unsigned char byte;
typedef struct { byte *at; size_t size; } Span;
typedef enum { NUMBER, INITIALS, WORD, SYMBOL, STOP, PAUSE } Kind;
typedef struct {
    Span text;
    uint64_t hash; /* FNV-1a of the text in lower case */
    byte kind;
    bool may_have_capital;
    uint32_t entry; /* in the index, once it is looked up */
} Token;
typedef struct {
    Token *at;
    size_t count, room;
    byte *letters, *end; /* the tokens' texts, one after another */
} Tokens;

static inline bool is_digit(byte c) { return (byte)(c - '0') < 10; }
static inline bool is_capital(byte c) { return (byte)(c - 'A') < 26; }
static inline bool is_small(byte c) { return (byte)(c - 'a') < 26; }
static inline bool is_latin(byte c) { return is_small(c | 32); }
static inline bool is_letter(byte c) { return is_latin(c) || c >= 0x80; }
static inline bool is_inside(byte c) { return is_letter(c) || is_digit(c); }
static inline byte lower(byte c) { return is_capital(c) ? c | 32 : c; }

static inline uint64_t hash_byte(uint64_t hash, byte c) { return (hash ^ c) * 0x100000001B3u; }

static inline uint64_t hash_lower(Span text) {
    uint64_t hash = EMPTY_HASH;
    for (size_t i = 0; i < text.size; i++) hash = hash_byte(hash, lower(text.at[i]));
    return hash;
}

static void make_lower(Span word) {
    for (size_t i = 0; i < word.size; i++) word.at[i] = lower(word.at[i]);
}

static void free_tokens(Tokens *tokens) {
    free(tokens->at);
    free(tokens->letters);
}

/* Makes a token of what was written since `start`. */
static inline void add_token(Tokens *tokens, byte *start, Kind kind) {
    Span text = {start, (size_t)(tokens->end - start)};
    tokens->at[tokens->count++] = (Token){text, hash_lower(text), kind, kind == WORD};
}

static inline void add_break(Tokens *tokens, Kind kind) {
    *tokens->end++ = ',';
    add_token(tokens, tokens->end - 1, kind);
}

static const byte *copy_digits(const byte *at, Tokens *tokens) {
    while (is_digit(*at)) *tokens->end++ = *at++;
    return at;
}

/* Each of these reads one token and returns the place after it. */

static const byte *read_number(const byte *at, Tokens *tokens) {
    byte *start = tokens->end;
    if (*at == '-') *tokens->end++ = *at++;
    if (*at == '.') *tokens->end++ = '0';
    at = copy_digits(at, tokens);
    while (at[0] == ',' && is_digit(at[1]) && is_digit(at[2]) && is_digit(at[3]) && !is_digit(at[4]))
        at = copy_digits(at + 1, tokens);
    bool is_decimal = false;
    for (bool is_first = true; (*at == '.' || *at == ':' || *at == '/') && is_digit(at[1]); is_first = false) {
        is_decimal = is_first && *at == '.';
        *tokens->end++ = *at;
        at = copy_digits(at + 1, tokens);
    }
    if (is_decimal) {
        while (tokens->end[-1] == '0') tokens->end--;
        if (tokens->end[-1] == '.') tokens->end--;
    }
    add_token(tokens, start, NUMBER);
    return at;
}

static inline bool is_next_initial(const byte *at) { return at[0] == '.' && is_latin(at[1]) && !is_inside(at[2]); }

static const byte *read_initials(const byte *at, Tokens *tokens) {
    byte *start = tokens->end;
    do {
        *tokens->end++ = lower(*at);
        *tokens->end++ = '.';
        at += 2;
    } while (is_next_initial(at - 1));
    add_token(tokens, start, INITIALS);
    return at[-1] == '.' ? at : at - 1;
}

static bool is_host_of_is(Span word) {
    static const char *const hosts[] = {"it", "he", "she", "that", "there", "here",
                                        "what", "who", "where", "when", "how", "let"};
    for (size_t i = 0; i < sizeof hosts / sizeof *hosts; i++) {
        size_t same = 0;
        while (same < word.size && hosts[i][same] == lower(word.at[same])) same++;
        if (same == word.size && !hosts[i][same]) return true;
    }
    return false;
}

static const byte *read_word(const byte *at, Tokens *tokens) {
    byte *start = tokens->end, *end = start;
    /* Most words are small letters and then a space, which one short loop can copy and hash. */
    uint64_t hash = EMPTY_HASH;
    size_t plain = 0;
    for (byte c; is_small(c = at[plain]); start[plain++] = c) hash = hash_byte(hash, c);
    if (at[plain] == ' ') {
        tokens->at[tokens->count++] = (Token){{start, plain}, hash, WORD, false};
        tokens->end += plain;
        return at + plain + 1;
    }
    do *end++ = *at++;
    while (is_inside(*at) || (*at == '\'' && is_letter(at[1])));
    size_t signs = 0;
    while (at[signs] == '+' || at[signs] == '#') signs++;
    if (signs && !is_inside(at[signs]))
        while (signs--) *end++ = *at++;
    size_t size = (size_t)(end - start);
    bool is_possessive = size > 2 && end[-2] == '\'' && lower(end[-1]) == 's' && !is_host_of_is((Span){start, size - 2});
    tokens->end = is_possessive ? end - 2 : end;
    add_token(tokens, start, WORD);
    if (is_possessive) add_break(tokens, PAUSE);
    return at;
}

/* The size of a name such as .NET, or 0. */
static size_t dotted_name(const byte *at) {
    size_t size = 1;
    while (is_capital(at[size])) size++;
    return size > 2 && !is_inside(at[size]) ? size : 0;
}

static const byte *read_as_it_is(const byte *at, size_t size, Kind kind, Tokens *tokens) {
    memcpy(tokens->end, at, size);
    tokens->end += size;
    add_token(tokens, tokens->end - size, kind);
    return at + size;
}

static void settle_case(Token *first, Token *end) {
    size_t lowers = 0, uppers = 0;
    while (first < end && first->kind != WORD) first++;
    for (Token *token = first; token < end; token++) {
        if (token->kind != WORD) continue;
        lowers += !is_capital(*token->text.at);
        uppers += is_capital(*token->text.at) && token->text.size > 1 && token != first;
    }
    for (Token *token = first; token < end; token++) {
        if (!token->may_have_capital) continue;
        Span word = token->text;
        bool has_inner_capital = false, is_shouted = !is_small(*word.at);
        for (size_t i = 1; i < word.size; i++) {
            has_inner_capital |= is_capital(word.at[i]);
            is_shouted &= !is_small(word.at[i]);
        }
        bool counts = lowers > uppers ? has_inner_capital || (token != first && word.size > 1)
                                      : has_inner_capital && !is_shouted;
        if (!counts) make_lower(word);
    }
}

static void settle_cases(Tokens *tokens) {
    size_t words = 0, first = 0;
    for (size_t i = 0; i < tokens->count && words < 2; i++) words += tokens->at[i].kind == WORD;
    for (size_t i = 0; i <= tokens->count && words > 1; i++) {
        if (i == tokens->count || tokens->at[i].kind == STOP) {
            settle_case(tokens->at + first, tokens->at + i);
            first = i;
        }
    }
}

/* False if memory ran out. */
static bool split_tokens(Span text, Tokens *tokens) {
    if (text.size >= tokens->room) { /* a byte gives at most one token, and at most two bytes of one */
        free_tokens(tokens);
        tokens->room = text.size + 256;
        tokens->at = malloc(tokens->room * sizeof(Token));
        tokens->letters = malloc(tokens->room * 2);
        if (!tokens->at || !tokens->letters) return false;
    }
    tokens->count = 0;
    tokens->end = tokens->letters;
    for (const byte *at = text.at; at < text.at + text.size;) {
        byte c = *at, before = at > text.at ? at[-1] : ' ';
        bool is_free_dot = c == '.' && !is_inside(before) && before != '.';
        if (is_letter(c)) at = is_latin(c) && is_next_initial(at + 1) ? read_initials(at, tokens) : read_word(at, tokens);
        else if (is_digit(c) || (is_free_dot && is_digit(at[1]))) at = read_number(at, tokens);
        else if (c == '-' && !is_inside(before) && before != '-' && is_digit(at[at[1] == '.' ? 2 : 1]))
            at = read_number(at, tokens);
        else if (is_free_dot && dotted_name(at)) at = read_as_it_is(at, dotted_name(at), WORD, tokens);
        else if (c == '$' || c == '%') at = read_as_it_is(at, 1, SYMBOL, tokens);
        else {
            if (c == '.' || c == '!' || c == '?' || c == ':' || c == '\n') add_break(tokens, STOP);
            else if (c > ' ' && c != '_' && c != '-') add_break(tokens, PAUSE);
            at++;
        }
    }
    settle_cases(tokens);
    return true;
}
