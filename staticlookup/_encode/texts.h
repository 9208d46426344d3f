/* Copying Python's strings into one buffer, cleaned and padded for `split_tokens`. */

#include "sums.h"

#define LEAD 8 /* spaces before a text */

typedef struct { byte *at; size_t size, room; } Buffer;
typedef enum { CLEAN, BEYOND_ASCII, MARKED_UP } Finding;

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

/* Appends the text with each run beyond ASCII as `clean_run` gives it. False if that gives None or raises, or if
   a run ends a line, which may have broken a word. */
static bool append_by_runs(Buffer *buffer, Span text, PyObject *clean_run) {
    for (size_t start = 0, first, end; start < text.size; start = end) {
        for (first = start; first + 8 <= text.size && !(eight(text.at + first) & 128 * EACH);) first += 8;
        while (first < text.size && text.at[first] < 0x80) first++;
        for (end = first; end < text.size && text.at[end] >= 0x80;) end++;
        if (!append(buffer, text.at + start, first - start)) return false;
        if (first == end) break;
        if (ends_line(text.at + end)) return false;
        PyObject *run = PyBytes_FromStringAndSize((char *)text.at + first, (Py_ssize_t)(end - first));
        PyObject *plain = run ? PyObject_CallFunctionObjArgs(clean_run, run, NULL) : NULL;
        Py_XDECREF(run);
        if (plain == Py_None) return Py_DECREF(plain), false;
        if (!append_bytes(buffer, plain)) return false;
    }
    return true;
}

/* Bytes are clean already. Gives where the text starts in the buffer, whose size is then where it ends; or else 0, and
   sets an exception. The padding of an earlier text stays. */
static size_t add_text(Buffer *buffer, PyObject *text, PyObject *clean, PyObject *clean_run) {
    if (buffer->size) buffer->size += PADDING;
    if (!append(buffer, (const byte *)"        ", LEAD)) return 0;
    size_t start = buffer->size;
    if (!PyUnicode_CheckExact(text) && !PyUnicode_Check(text)) return append_bytes(buffer, Py_NewRef(text)) ? start : 0;
    PyObject *bytes = PyUnicode_AsUTF8String(text);
    if (bytes) {
        Span span = span_of(bytes);
        Finding finding = append(buffer, span.at, span.size) ? examine((Span){buffer->at + start, span.size}) : MARKED_UP;
        if (finding != CLEAN) buffer->size = start;
        bool is_done = finding == CLEAN || (finding == BEYOND_ASCII && clean_run != Py_None && append_by_runs(buffer, span, clean_run));
        Py_DECREF(bytes);
        if (is_done || PyErr_Occurred()) return is_done ? start : 0;
    }
    PyErr_Clear(); /* a lone surrogate, which cleaning removes */
    buffer->size = start;
    return append_bytes(buffer, PyObject_CallFunctionObjArgs(clean, text, NULL)) ? start : 0;
}
