/* Copying Python's strings into one buffer, cleaned and padded for `split_tokens`. */

#include "sums.h"

#define LEAD 8 /* spaces before a text */
#define CHARACTER_BITS 12

typedef struct { byte *at; size_t size, room; } Buffer;
typedef enum { CLEAN, BEYOND_ASCII, MARKED_UP } Finding;
typedef struct { uint32_t given; byte size, plain[11]; } Character; /* a larger size says that it cannot be cleaned alone */
typedef struct {
    PyObject *clean, *clean_character;
    Character latest[1 << CHARACTER_BITS]; /* the interpreter's lock guards them */
} Cleaner;

/* With room for so many more bytes, and padding. Otherwise it sets an exception. */
static inline bool reserve(Buffer *buffer, size_t more) {
    size_t needed = buffer->size + more + PADDING;
    if (needed <= buffer->room) return true;
#ifndef __SANITIZE_ADDRESS__ /* spare room would hide a read past the padding */
    needed += needed / 2;
#endif
    byte *larger = realloc(buffer->at, needed);
    if (larger) *buffer = (Buffer){larger, buffer->size, needed};
    return larger || PyErr_NoMemory();
}

static inline bool append(Buffer *buffer, const byte *at, size_t size) {
    if (!reserve(buffer, size)) return false;
    memcpy(buffer->at + buffer->size, at, size);
    memset(buffer->at + (buffer->size += size), 0, PADDING);
    return true;
}

static Span span_of(PyObject *bytes) { return (Span){(byte *)PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes)}; }

/* Takes the reference, which may be NULL. */
static bool append_bytes(Buffer *buffer, PyObject *bytes) {
    if (!bytes) return false;
    char *at;
    Py_ssize_t size;
    bool is_done = !PyBytes_AsStringAndSize(bytes, &at, &size) && append(buffer, (byte *)at, (size_t)size);
    Py_DECREF(bytes);
    return is_done;
}

static inline bool ends_line(const byte *at) {
    while (*at == ' ' || *at == '\t') at++;
    return (byte)(*at - '\n') < 4;
}

/* Whether a tag, an entity, a link, an emoticon, a terminal's code or a hyphen at a line's end may be here. */
static inline bool may_be_markup(const byte *at) {
    switch (*at) {
    case '<': case '\x1b': return true;
    case '&': return memchr(at, ';', 11) != NULL;
    case '-': return ends_line(at + 1);
    case '/': return at[-1] == ':' || at[-3] == '.' || at[-4] == '.';
    case ':': case ';': return at[1] == '-' || at[1] == '(' || at[1] == ')' || at[1] == 'D' || at[1] == 'P';
    case '.': return lower(at[-1]) == 'w' && lower(at[-2]) == 'w';
    default: return false;
    }
}

#ifdef __GNUC__
typedef signed char Sixteen __attribute__((vector_size(16), aligned(1), may_alias));

/* Sets a bit of each byte that `may_be_markup` must see. */
static inline void find_suspects(const byte *block, byte suspects[16]) {
    Sixteen c = *(const Sixteen *)block, before = *(const Sixteen *)(block - 1), after = *(const Sixteen *)(block + 1);
    Sixteen is_spaced = after <= ' ';
    *(Sixteen *)suspects = 1 & ((c == '<') | (c == '\x1b') | (c == '/') | (((c == '&') | ((c | 1) == ';')) & ~is_spaced) |
                                ((c == '-') & is_spaced) | ((c == '.') & ((before | 32) == 'w')));
}
#else
static inline void find_suspects(const byte *block, byte suspects[16]) {
    for (size_t i = 0; i < 16; i++) suspects[i] = block[i] != ' ' && block[i] <= '<';
}
#endif

static Finding examine(Span text) {
    uint64_t all = 0;
    for (const byte *block = text.at; block < text.at + text.size; block += 16) {
        byte suspects[16];
        find_suspects(block, suspects);
        all |= eight(block) | eight(block + 8);
        if (!(eight(suspects) | eight(suspects + 8))) continue;
        for (size_t i = 0; i < 16; i++)
            if (suspects[i] && may_be_markup(block + i)) return MARKED_UP;
    }
    return all & 128 * EACH ? BEYOND_ASCII : CLEAN;
}

/* `clean_character` is asked only for one that is not among the latest. */
static Character cleaned(Cleaner *cleaner, const byte *at, size_t size) {
    Character found = {0, UINT8_MAX};
    for (size_t i = 0; i < size; i++) found.given = found.given << 8 | at[i];
    Character *place = cleaner->latest + (found.given * 0x9E3779B1u >> (32 - CHARACTER_BITS));
    if (place->given == found.given) return *place;
    PyObject *plain = PyObject_CallFunction(cleaner->clean_character, "s#", at, (Py_ssize_t)size);
    if (!plain) return found;
    if (PyBytes_Check(plain) && span_of(plain).size <= sizeof found.plain) memcpy(found.plain, span_of(plain).at, found.size = (byte)span_of(plain).size);
    Py_DECREF(plain);
    return *place = found;
}

/* Appends the text with each character beyond ASCII cleaned by itself. False if one cannot be, or if one ends a line,
   which may have broken a word. */
static bool append_by_characters(Buffer *buffer, Span text, Cleaner *cleaner) {
    for (size_t start = 0, first, end; start < text.size; start = end) {
        for (first = start; first + 8 <= text.size && !(eight(text.at + first) & 128 * EACH);) first += 8;
        while (first < text.size && text.at[first] < 0x80) first++;
        if (!append(buffer, text.at + start, first - start)) return false;
        if (first == text.size) break;
        end = first + 2 + (text.at[first] >= 0xE0) + (text.at[first] >= 0xF0);
        Character found = cleaned(cleaner, text.at + first, end - first);
        if (found.size > sizeof found.plain || ends_line(text.at + end) || !append(buffer, found.plain, found.size)) return false;
    }
    return true;
}

/* Bytes are clean already. Gives where the text starts in the buffer, whose size is then where it ends; or else 0, and
   sets an exception. The padding of an earlier text stays. */
static size_t add_text(Buffer *buffer, PyObject *text, Cleaner *cleaner) {
    if (buffer->size) buffer->size += PADDING;
    if (!append(buffer, (const byte *)"        ", LEAD)) return 0;
    size_t start = buffer->size;
    if (!PyUnicode_CheckExact(text) && !PyUnicode_Check(text)) return append_bytes(buffer, Py_NewRef(text)) ? start : 0;
    PyObject *bytes = PyUnicode_AsUTF8String(text);
    if (bytes) {
        Span span = span_of(bytes);
        Finding finding = append(buffer, span.at, span.size) ? examine((Span){buffer->at + start, span.size}) : MARKED_UP;
        if (finding != CLEAN) buffer->size = start;
        bool is_done = finding == CLEAN || (finding == BEYOND_ASCII && cleaner->clean_character != Py_None && append_by_characters(buffer, span, cleaner));
        Py_DECREF(bytes);
        if (is_done || PyErr_Occurred()) return is_done ? start : 0;
    }
    PyErr_Clear(); /* a lone surrogate, which cleaning removes */
    buffer->size = start;
    return append_bytes(buffer, PyObject_CallFunctionObjArgs(cleaner->clean, text, NULL)) ? start : 0;
}
