/* `split_tokens` of _text/tokens.py. A text is followed by a zero byte and by padding, and a space comes before it. */

#include "index.h"

typedef enum { WORD, INITIALS, SYMBOL, NUMBER, BREAK } Kind;
typedef struct {
    Span text;
    uint64_t hash;  /* of the text in lower case */
    uint32_t entry; /* in the index, once it is looked up */
    byte kind;
    bool has_inner_capital, keeps_capitals, may_be_cased; /* the last says that the index may have it with them */
} Token;
typedef struct {
    Token *first, *end, **capitalised; /* the last are the words of the open sentence that have a capital */
    byte *letters, *written;           /* the texts of tokens that are not as they were written */
    Token *sentence;
    size_t room, words, earlier_words, capitals;
    const Index *index; /* each token's slot is fetched while the next are read */
} Tokens;

static byte comma[1 + PADDING] = ",";
static uint64_t comma_hash;

static void free_tokens(Tokens *tokens) {
    free(tokens->first);
    free(tokens->capitalised);
    free(tokens->letters);
}

/* It loses any capitals that do not count. */
static inline Span text_of(const Token *token) {
    if (!token->keeps_capitals) make_lower(token->text);
    return token->text;
}

static inline Token *add_token(Tokens *tokens, Span text, uint64_t hash, Kind kind) {
    fetch_slot(tokens->index, hash);
    *tokens->end = (Token){text, hash, 0, kind};
    return tokens->end++;
}

/* Makes a token of what was written since `start`. */
static inline void add_written(Tokens *tokens, byte *start, Kind kind) {
    Span text = {start, (size_t)(tokens->written - start)};
    add_token(tokens, text, hash_exact(text), kind);
}

static inline void add_break(Tokens *tokens) { add_token(tokens, (Span){comma, 1}, comma_hash, BREAK); }

static void add_any_word(Tokens *tokens, Span word) {
    Token *token = add_token(tokens, word, hash_lower(word), WORD);
    for (size_t i = 1; i < word.size; i++) token->has_inner_capital |= is_capital(word.at[i]);
    if (token->has_inner_capital || is_capital(*word.at)) tokens->capitalised[tokens->capitals++] = token;
    tokens->words++;
}

static byte *copy_digits(byte *at, Tokens *tokens) {
    while (is_digit(*at)) *tokens->written++ = *at++;
    return at;
}

/* Each of these reads one token and returns the place after it. */

static byte *read_number(byte *at, Tokens *tokens) {
    byte *start = tokens->written;
    if (*at == '-') *tokens->written++ = *at++;
    if (*at == '.') *tokens->written++ = '0';
    at = copy_digits(at, tokens);
    while (at[0] == ',' && is_digit(at[1]) && is_digit(at[2]) && is_digit(at[3]) && !is_digit(at[4]))
        at = copy_digits(at + 1, tokens);
    bool is_decimal = false;
    for (bool is_first = true; (*at == '.' || *at == ':' || *at == '/') && is_digit(at[1]); is_first = false) {
        is_decimal = is_first && *at == '.';
        *tokens->written++ = *at;
        at = copy_digits(at + 1, tokens);
    }
    if (is_decimal) {
        while (tokens->written[-1] == '0') tokens->written--;
        if (tokens->written[-1] == '.') tokens->written--;
    }
    add_written(tokens, start, NUMBER);
    return at;
}

static inline bool is_next_initial(const byte *at) { return at[0] == '.' && is_latin(at[1]) && !is_inside(at[2]); }

static byte *read_initials(byte *at, Tokens *tokens) {
    byte *start = tokens->written;
    do {
        *tokens->written++ = lower(*at);
        *tokens->written++ = '.';
        at += 2;
    } while (is_next_initial(at - 1));
    add_written(tokens, start, INITIALS);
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

static byte *read_word(byte *start, Tokens *tokens) {
    byte *end = start + 1;
    while (is_inside(*end) || (*end == '\'' && is_letter(end[1]))) end++;
    size_t signs = 0;
    while (end[signs] == '+' || end[signs] == '#') signs++;
    if (!is_inside(end[signs])) end += signs;
    size_t size = (size_t)(end - start);
    bool is_possessive = size > 2 && end[-2] == '\'' && lower(end[-1]) == 's' && !is_host_of_is((Span){start, size - 2});
    add_any_word(tokens, (Span){start, is_possessive ? size - 2 : size});
    if (is_possessive) add_break(tokens);
    return end;
}

/* Most words are up to 15 Latin letters and then a space, a comma or a full stop. This reads a run of those, with no
   loop over their letters. */
static inline byte *read_plain_words(byte *at, Tokens *tokens) {
    Token *token = tokens->end, **capitalised = tokens->capitalised + tokens->capitals;
    const Index index = *tokens->index;
    for (;; token++) {
        uint64_t first = eight(at), second = eight(at + 8);
        uint64_t others = alphabetic(first | 32 * EACH, 'a') ^ 128 * EACH;
        size_t size = others ? trailing_zeros(others) / 8
                             : 8 + trailing_zeros((alphabetic(second | 32 * EACH, 'a') ^ 128 * EACH) | (uint64_t)1 << 63) / 8;
        byte after = at[size];
        if (!size || (after != ' ' && after != ',' && (after != '.' || size == 1))) break;
        uint64_t mask = eight(mask_of(size)), later_mask = eight(mask_of(size) + 8);
        uint64_t capitals = ~first & mask & 32 * EACH, later_capitals = ~second & later_mask & 32 * EACH;
        uint64_t hash = hash_sixteen(size * GOLDEN, (first & mask) | capitals, (second & later_mask) | later_capitals);
        fetch_slot(&index, hash);
        *token = (Token){{at, size}, hash, 0, WORD, (capitals >> 8 | later_capitals) != 0};
        *capitalised = token;
        capitalised += (capitals | later_capitals) != 0;
        at += size + (after == ' ');
    }
    tokens->words += (size_t)(token - tokens->end);
    tokens->end = token, tokens->capitals = (size_t)(capitalised - tokens->capitalised);
    return at;
}

/* The size of a name such as .NET, or 0. */
static size_t dotted_name(const byte *at) {
    size_t size = 1;
    while (is_capital(at[size])) size++;
    return size > 2 && !is_inside(at[size]) ? size : 0;
}

static bool is_shouted(Span word) {
    for (size_t i = 0; i < word.size; i++)
        if (is_small(word.at[i])) return false;
    return true;
}

static inline void keep_capitals(const Tokens *tokens, Token *token, bool keeps) {
    token->keeps_capitals = keeps;
    token->may_be_cased = keeps & may_have(tokens->index, hash_cased(token->hash));
}

/* Settles which capitals count. */
static void end_sentence(Tokens *tokens) {
    Token *first = tokens->sentence, **end = tokens->capitalised + tokens->capitals;
    while (first < tokens->end && first->kind != WORD) first++;
    size_t lowers = tokens->words - tokens->earlier_words, uppers = 0;
    for (Token **each = tokens->capitalised; each < end; each++) {
        lowers -= is_capital(*(*each)->text.at);
        uppers += is_capital(*(*each)->text.at) & ((*each)->text.size > 1) & (*each != first);
    }
    for (Token **each = tokens->capitalised; each < end; each++) {
        Token *token = *each;
        keep_capitals(tokens, token, lowers > uppers ? token->has_inner_capital | ((token != first) & (token->text.size > 1))
                                                     : token->has_inner_capital && !is_shouted(token->text));
    }
    tokens->sentence = tokens->end, tokens->earlier_words = tokens->words, tokens->capitals = 0;
}

static inline byte *read_other(byte *at, Tokens *tokens) {
    byte c = *at, before = at[-1];
    if (is_letter(c)) return is_latin(c) && is_next_initial(at + 1) ? read_initials(at, tokens) : read_word(at, tokens);
    bool is_free_dot = c == '.' && !is_inside(before) && before != '.';
    if (is_digit(c) || (is_free_dot && is_digit(at[1]))) return read_number(at, tokens);
    if (c == '-' && !is_inside(before) && before != '-' && is_digit(at[at[1] == '.' ? 2 : 1])) return read_number(at, tokens);
    if (is_free_dot && dotted_name(at)) return add_any_word(tokens, (Span){at, dotted_name(at)}), at + dotted_name(at);
    if (c == '$' || c == '%') add_token(tokens, (Span){at, 1}, hash_exact((Span){at, 1}), SYMBOL);
    else if (c == '.' || c == '!' || c == '?' || c == ':' || c == '\n') end_sentence(tokens), add_break(tokens);
    else if (c > ' ' && c != '_' && c != '-') add_break(tokens);
    return at + 1;
}

/* False if memory ran out. */
static bool split_tokens(Span text, const Index *index, Tokens *tokens) {
    if (text.size >= tokens->room) { /* a byte gives at most one token, and at most two bytes of one */
        free_tokens(tokens);
        size_t room = text.size + 1024;
        tokens->first = malloc(room * sizeof(Token));
        tokens->capitalised = malloc(room * sizeof(Token *));
        tokens->letters = calloc(room, 2);
        if (!(tokens->room = tokens->first && tokens->capitalised && tokens->letters ? room - PADDING : 0)) return false;
    }
    tokens->sentence = tokens->end = tokens->first, tokens->written = tokens->letters, tokens->index = index;
    tokens->words = tokens->earlier_words = tokens->capitals = 0;
    for (byte *at = text.at, *end = at + text.size; (at = read_plain_words(at, tokens)) < end;) {
        at = *at == ',' ? (add_break(tokens), at + 1) : read_other(at, tokens);
        at += *at == ' ';
    }
    end_sentence(tokens);
    for (Token *token = tokens->first; tokens->words == 1 && token < tokens->end; token++)
        keep_capitals(tokens, token, hash_exact(token->text) != token->hash);
    return true;
}
