/* `split_tokens` of _text/tokens.py and `PythonVocabulary` of sentence_rows.py, compiled. Those define and explain the
   rules; the package works without this one. */

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include "rows.h"

#define TEXTS_AT_ONCE 256
#define COUNT_POWER 0.75f
#define WORD_BUFFERS 6
#define ENTRIES_TO_A_ROW 2

typedef struct {
    PyObject_HEAD
    Keys keys;
    size_t rows, entries; /* in use */
    Py_buffer codes, scales, of_words[WORD_BUFFERS];
    PyObject *clean;
} Vocabulary;

static bool is_telling[256]; /* the bytes that `needs_cleaning` stops at */

/* Whether `clean` might change the text. Most texts are spared that call. */
static bool needs_cleaning(const byte *text, size_t size) {
    for (size_t i = 0; i < size; i++) {
        byte c = text[i];
        if (!is_telling[c]) continue;
        if (c >= 0x80 || c == '<' || c == '\x1b' || (c == '&' && text[i + 1] != ' ')) return true;
        if (c == '-' && (byte)(text[i + 1 + strspn((const char *)text + i + 1, " \t")] - '\n') < 4) return true; /* a line end */
        if (c == '/' && ((i > 2 && text[i - 3] == '.') || (i > 3 && text[i - 4] == '.'))) return true;
        if ((c == ':' || c == ';') && text[i + 1] > ' ' && !is_digit(text[i + 1])) return true;
        if (c == '.' && i > 1 && lower(text[i - 1]) == 'w' && lower(text[i - 2]) == 'w') return true;
    }
    return false;
}

static Span span_of(PyObject *bytes) {
    return (Span){(byte *)PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes)};
}

static PyObject *cleaned(Vocabulary *self, PyObject *text) {
    if (PyBytes_Check(text)) return Py_NewRef(text);
    if (!PyUnicode_Check(text)) return PyErr_Format(PyExc_TypeError, "expected a string");
    PyObject *bytes = PyUnicode_AsUTF8String(text);
    if (bytes) {
        Span span = span_of(bytes);
        if (!needs_cleaning(span.at, span.size)) return bytes;
        Py_DECREF(bytes);
    }
    PyErr_Clear(); /* a lone surrogate, which cleaning removes */
    bytes = PyObject_CallFunctionObjArgs(self->clean, text, NULL);
    if (!bytes || PyBytes_Check(bytes)) return bytes;
    Py_DECREF(bytes);
    return PyErr_Format(PyExc_TypeError, "`clean` should give bytes");
}

/* Leaves each row once, and gives their counts, which the caller frees. NULL if memory ran out. */
static size_t *merge_repeats(Rows *rows) {
    size_t size = 16, distinct = 0;
    while (size < 2 * rows->count) size *= 2;
    size_t *counts = malloc((rows->count + size) * sizeof(size_t));
    if (!counts) return NULL;
    size_t *places = memset(counts + rows->count, 0, size * sizeof(size_t)); /* by hash; counted from 1 */
    for (size_t i = 0; i < rows->count; i++) {
        size_t row = rows->at[i], slot = (size_t)(mixed(row) >> 32) & (size - 1);
        while (places[slot] && rows->at[places[slot] - 1] != row) slot = (slot + 1) & (size - 1);
        if (!places[slot]) {
            rows->at[distinct] = row;
            counts[distinct] = 0;
            places[slot] = ++distinct;
        }
        counts[places[slot] - 1]++;
    }
    rows->count = distinct;
    return counts;
}

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
__attribute__((target_clones("avx2", "default")))
#endif
static void add_rows(const Vocabulary *self, const Rows *rows, const size_t *counts, float *scratch, float *total) {
    const int8_t *codes = self->codes.buf;
    const float *scales = self->scales.buf;
    size_t width = (size_t)self->codes.shape[1];
    memset(total, 0, width * sizeof(float));
    for (size_t i = 0; i < rows->count; i++) {
        size_t row = rows->at[i];
        if (row >= FIRST_WORD) prefetch(stored_row(&self->keys.words, row - FIRST_WORD));
        else prefetch(scales + row);
        for (size_t j = 0; j < width && row < FIRST_WORD; j += 64) prefetch(codes + row * width + j);
    }
    for (size_t i = 0; i < rows->count; i++) {
        float weight = counts[i] > 1 ? powf((float)counts[i], COUNT_POWER) : 1;
        if (rows->at[i] >= FIRST_WORD) {
            add_word(&self->keys.words, rows->at[i] - FIRST_WORD, weight, width, scratch, total);
            continue;
        }
        const int8_t *row = codes + rows->at[i] * width;
        weight *= scales[rows->at[i]];
        for (size_t j = 0; j < width; j++) total[j] += weight * row[j];
    }
    double square = square_of(total, width);
    float factor = square > 0 ? (float)(1 / sqrt(square)) : 0;
    for (size_t j = 0; j < width; j++) total[j] *= factor;
}

static Outcome encode_some(Vocabulary *self, const Span *texts, size_t count, bool listed_only, float *out) {
    size_t width = (size_t)self->codes.shape[1];
    Tokens tokens = {0};
    Rows rows = {0};
    float *scratch = malloc((width + 1) * sizeof(float));
    Outcome outcome = scratch ? DONE : NO_MEMORY;
    for (size_t i = 0; i < count && outcome == DONE; i++) {
        outcome = split_tokens(texts[i], &tokens) ? find_rows(&self->keys, &tokens, listed_only, &rows) : NO_MEMORY;
        size_t *counts = outcome == DONE ? merge_repeats(&rows) : NULL;
        if (counts) add_rows(self, &rows, counts, scratch, out + i * width);
        else if (outcome == DONE) outcome = NO_MEMORY;
        free(counts);
    }
    free_tokens(&tokens);
    free(rows.at);
    free(scratch);
    return outcome;
}

static PyObject *vocabulary_encode(Vocabulary *self, PyObject *arguments) {
    PyObject *texts, *held[TEXTS_AT_ONCE];
    Span spans[TEXTS_AT_ONCE];
    Py_buffer out;
    int listed_only = 0;
    if (!PyArg_ParseTuple(arguments, "O!w*|p", &PyList_Type, &texts, &out, &listed_only)) return NULL;
    Py_ssize_t total = PyList_Size(texts), width = self->codes.shape[1];
    if (out.len != total * width * (Py_ssize_t)sizeof(float)) PyErr_SetString(PyExc_ValueError, "`out` does not fit");
    Outcome outcome = DONE;
    for (Py_ssize_t start = 0; start < total && outcome == DONE && !PyErr_Occurred(); start += TEXTS_AT_ONCE) {
        size_t count = 0;
        for (; count < TEXTS_AT_ONCE && start + (Py_ssize_t)count < total; count++) {
            PyObject *text = PySequence_GetItem(texts, start + (Py_ssize_t)count);
            held[count] = text ? cleaned(self, text) : NULL;
            Py_XDECREF(text);
            if (!held[count]) break;
            spans[count] = span_of(held[count]);
        }
        if (!PyErr_Occurred()) {
            Py_BEGIN_ALLOW_THREADS
            outcome = encode_some(self, spans, count, listed_only, (float *)out.buf + start * width);
            Py_END_ALLOW_THREADS
            if (outcome == NO_MEMORY) PyErr_NoMemory();
            else PyErr_CheckSignals();
        }
        while (count) Py_DECREF(held[--count]);
    }
    PyBuffer_Release(&out);
    return PyErr_Occurred() ? NULL : PyBool_FromLong(outcome == DONE);
}

static PyObject *vocabulary_rows(Vocabulary *self, PyObject *text) {
    PyObject *bytes = cleaned(self, text);
    if (!bytes) return NULL;
    Tokens tokens = {0};
    Rows rows = {0};
    bool sound = split_tokens(span_of(bytes), &tokens) && find_rows(&self->keys, &tokens, false, &rows) == DONE;
    PyObject *list = sound ? PyList_New((Py_ssize_t)rows.count) : PyErr_NoMemory();
    for (size_t i = 0; list && i < rows.count; i++) {
        PyObject *row = PyLong_FromSize_t(rows.at[i]);
        if (!row || PyList_SetItem(list, (Py_ssize_t)i, row)) Py_CLEAR(list);
    }
    free_tokens(&tokens);
    free(rows.at);
    Py_DECREF(bytes);
    return list;
}

static PyObject *vocabulary_has(Vocabulary *self, PyObject *token) {
    if (!PyBytes_Check(token)) return PyErr_Format(PyExc_TypeError, "expected bytes");
    Span word = span_of(token);
    return PyBool_FromLong(row_in_any_case(&self->keys.index, word) != NO_ROW || word_position(&self->keys, word) != NO_ROW);
}

/* Other threads may be reading the index, which is why it never moves. */
static PyObject *vocabulary_add(Vocabulary *self, PyObject *keys) {
    if (!PyBytes_Check(keys)) return PyErr_Format(PyExc_TypeError, "expected bytes");
    size_t rows = count_of('\n', span_of(keys)), entries = rows + count_of(' ', span_of(keys));
    if (self->rows + rows > (size_t)self->codes.shape[0] || self->entries + entries >= self->keys.index.mask) Py_RETURN_FALSE;
    add_keys(span_of(keys), self->rows, &self->keys.index);
    self->rows += rows, self->entries += entries;
    Py_RETURN_TRUE;
}

static void vocabulary_free(Vocabulary *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    free(self->keys.index.slots);
    free_words(&self->keys.words);
    for (size_t i = 0; i < WORD_BUFFERS; i++) PyBuffer_Release(self->of_words + i);
    PyBuffer_Release(&self->codes);
    PyBuffer_Release(&self->scales);
    Py_XDECREF(self->clean);
    PyObject_Free(self);
    Py_DECREF(type);
}

/* Sets an exception unless it succeeds. */
static void take_words(Vocabulary *self, PyObject *given) {
    PyObject *keys, *arrays[WORD_BUFFERS], *part;
    Words *words = &self->keys.words;
    if (!PyArg_ParseTuple(given, "SOOOOOOfO", &keys, arrays, arrays + 1, arrays + 2, arrays + 3, arrays + 4, arrays + 5,
                          &words->length, &part))
        return;
    for (size_t i = 0; i < WORD_BUFFERS; i++)
        if (PyObject_GetBuffer(arrays[i], self->of_words + i, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)) return;
    const Py_buffer *own = self->of_words, *borrowed = own + 1, *rows = own + 2, *levels = own + 3, *surprises = own + 4,
                    *weights = own + 5;
    size_t count = count_of('\n', span_of(keys)), width = (size_t)self->codes.shape[1];
    words->type = own->format[strlen(own->format) - 1];
    words->row_bytes = words->type == 'B' ? (width + 1) / 2 : width * (size_t)own->itemsize;
    if (!strchr("Bbef", words->type) || !width || count >= NO_ROW || (rows->len && (size_t)rows->len < 4 * count) ||
        levels->len != 4 * 16 || surprises->len != 4 * SYMBOLS * SYMBOLS * SYMBOLS || (weights->len && weights->len != 4 * WEIGHTS)) {
        PyErr_SetString(PyExc_ValueError, "the words do not fit the sentence rows");
        return;
    }
    words->own = (Block){own->buf, (size_t)own->len / words->row_bytes};
    words->borrowed = (Block){borrowed->buf, (size_t)borrowed->len / words->row_bytes};
    words->rows = rows->len ? rows->buf : NULL;
    for (size_t i = 0; i < 512; i++) words->pairs[i / 2][i % 2] = ((float *)levels->buf)[i % 2 ? i / 32 : i / 2 % 16];
    words->surprises = surprises->buf, words->weights = weights->len ? weights->buf : NULL;
    if (!index_words(span_of(keys), words)) PyErr_NoMemory();
}

static PyObject *vocabulary_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    PyObject *keys, *codes, *scales, *clean, *words = Py_None;
    if (!PyArg_ParseTuple(arguments, "SOOO|O", &keys, &codes, &scales, &clean, &words)) return NULL;
    Vocabulary *self = (Vocabulary *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->clean = Py_NewRef(clean);
    if (!PyObject_GetBuffer(codes, &self->codes, PyBUF_C_CONTIGUOUS) &&
        !PyObject_GetBuffer(scales, &self->scales, PyBUF_C_CONTIGUOUS)) {
        size_t room = (size_t)self->scales.len / sizeof(float);
        self->rows = count_of('\n', span_of(keys));
        self->entries = self->rows + count_of(' ', span_of(keys));
        self->keys.is_growing = !self->entries;
        bool fits = self->codes.ndim == 2 && self->codes.itemsize == 1 && (size_t)self->codes.shape[0] == room &&
                    (self->keys.is_growing || self->rows == room) && room >= HASHED_ROWS && room < NO_ROW;
        if (!fits) PyErr_SetString(PyExc_ValueError, "the keys, codes and scales do not fit each other");
        else if (!new_index(self->keys.is_growing ? ENTRIES_TO_A_ROW * room : self->entries, &self->keys.index)) PyErr_NoMemory();
        else {
            add_keys(span_of(keys), 0, &self->keys.index);
            if (words != Py_None) take_words(self, words);
        }
    }
    if (PyErr_Occurred()) Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *module_split_tokens(PyObject *module, PyObject *text) {
    if (!PyBytes_Check(text)) return PyErr_Format(PyExc_TypeError, "expected bytes");
    Tokens tokens = {0};
    PyObject *list = split_tokens(span_of(text), &tokens) ? PyList_New((Py_ssize_t)tokens.count) : PyErr_NoMemory();
    for (size_t i = 0; list && i < tokens.count; i++) {
        Span span = tokens.at[i].text;
        PyObject *token = PyBytes_FromStringAndSize((char *)span.at, (Py_ssize_t)span.size);
        if (!token || PyList_SetItem(list, (Py_ssize_t)i, token)) Py_CLEAR(list);
    }
    free_tokens(&tokens);
    return list;
}

static PyMethodDef vocabulary_methods[] = {
    {"encode", (PyCFunction)vocabulary_encode, METH_VARARGS, NULL},
    {"rows", (PyCFunction)vocabulary_rows, METH_O, NULL},
    {"has", (PyCFunction)vocabulary_has, METH_O, NULL},
    {"add", (PyCFunction)vocabulary_add, METH_O, NULL},
    {NULL},
};
static PyType_Slot vocabulary_slots[] = {
    {Py_tp_new, vocabulary_new}, {Py_tp_dealloc, vocabulary_free}, {Py_tp_methods, vocabulary_methods}, {0},
};
static PyType_Spec vocabulary_spec = {
    "staticlookup._encode._compiled.Vocabulary", sizeof(Vocabulary), 0, Py_TPFLAGS_DEFAULT, vocabulary_slots,
};
static PyMethodDef module_methods[] = {{"split_tokens", module_split_tokens, METH_O, NULL}, {NULL}};
static PyModuleDef module_definition = {PyModuleDef_HEAD_INIT, "_compiled", NULL, -1, module_methods};

PyMODINIT_FUNC PyInit__compiled(void) {
    for (int c = 1; c < 256; c++) is_telling[c] = c >= 0x80 || strchr("<&/:;.-\x1b", c);
    PyObject *module = PyModule_Create(&module_definition), *type = PyType_FromSpec(&vocabulary_spec);
    if (module && (!type || PyModule_AddObjectRef(module, "Vocabulary", type))) Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}
