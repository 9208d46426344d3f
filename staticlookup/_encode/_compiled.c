/* `split_tokens` of _text/tokens.py and `PythonVocabulary` of sentence_rows.py, compiled. Those define and explain the
   rules; the package works without this one. */

#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <math.h>

#include "rows.h"

#define TEXTS_AT_ONCE 256
#define COUNT_POWER 0.75f

typedef struct {
    PyObject_HEAD
    Index index;
    Py_buffer codes, scales;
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
static void add_rows(const Vocabulary *self, const Rows *rows, const size_t *counts, float *total) {
    const int8_t *codes = self->codes.buf;
    const float *scales = self->scales.buf;
    size_t width = (size_t)self->codes.shape[1];
    memset(total, 0, width * sizeof(float));
#ifdef __GNUC__
    for (size_t i = 0; i < rows->count; i++) {
        __builtin_prefetch(scales + rows->at[i]);
        for (size_t j = 0; j < width; j += 64) __builtin_prefetch(codes + rows->at[i] * width + j);
    }
#endif
    for (size_t i = 0; i < rows->count; i++) {
        const int8_t *row = codes + rows->at[i] * width;
        float scale = scales[rows->at[i]] * (counts[i] > 1 ? powf((float)counts[i], COUNT_POWER) : 1);
        for (size_t j = 0; j < width; j++) total[j] += scale * row[j];
    }
    double lanes[8] = {0}, square = 0; /* separate sums, which a compiler may run side by side */
    size_t j = 0;
    for (; j + 8 <= width; j += 8)
        for (size_t lane = 0; lane < 8; lane++) lanes[lane] += (double)total[j + lane] * total[j + lane];
    for (; j < width; j++) square += (double)total[j] * total[j];
    for (size_t lane = 0; lane < 8; lane++) square += lanes[lane];
    float factor = square > 0 ? (float)(1 / sqrt(square)) : 0;
    for (j = 0; j < width; j++) total[j] *= factor;
}

static bool encode_some(Vocabulary *self, const Span *texts, size_t count, float *out) {
    size_t width = (size_t)self->codes.shape[1];
    Tokens tokens = {0};
    Rows rows = {0};
    bool sound = true;
    for (size_t i = 0; i < count && sound; i++) {
        size_t *counts = NULL;
        sound = split_tokens(texts[i], &tokens) && find_rows(&self->index, &tokens, &rows) && (counts = merge_repeats(&rows));
        if (sound) add_rows(self, &rows, counts, out + i * width);
        free(counts);
    }
    free_tokens(&tokens);
    free(rows.at);
    return sound;
}

static PyObject *vocabulary_encode(Vocabulary *self, PyObject *arguments) {
    PyObject *texts, *held[TEXTS_AT_ONCE];
    Span spans[TEXTS_AT_ONCE];
    Py_buffer out;
    if (!PyArg_ParseTuple(arguments, "O!w*", &PyList_Type, &texts, &out)) return NULL;
    Py_ssize_t total = PyList_Size(texts), width = self->codes.shape[1];
    if (out.len != total * width * (Py_ssize_t)sizeof(float)) PyErr_SetString(PyExc_ValueError, "`out` does not fit");
    for (Py_ssize_t start = 0; start < total && !PyErr_Occurred(); start += TEXTS_AT_ONCE) {
        size_t count = 0;
        for (; count < TEXTS_AT_ONCE && start + (Py_ssize_t)count < total; count++) {
            PyObject *text = PySequence_GetItem(texts, start + (Py_ssize_t)count);
            held[count] = text ? cleaned(self, text) : NULL;
            Py_XDECREF(text);
            if (!held[count]) break;
            spans[count] = span_of(held[count]);
        }
        if (!PyErr_Occurred()) {
            bool sound;
            Py_BEGIN_ALLOW_THREADS
            sound = encode_some(self, spans, count, (float *)out.buf + start * width);
            Py_END_ALLOW_THREADS
            if (sound) PyErr_CheckSignals();
            else PyErr_NoMemory();
        }
        while (count) Py_DECREF(held[--count]);
    }
    PyBuffer_Release(&out);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *vocabulary_rows(Vocabulary *self, PyObject *text) {
    PyObject *bytes = cleaned(self, text);
    if (!bytes) return NULL;
    Tokens tokens = {0};
    Rows rows = {0};
    bool sound = split_tokens(span_of(bytes), &tokens) && find_rows(&self->index, &tokens, &rows);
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
    return PyBool_FromLong(row_in_any_case(&self->index, span_of(token)) != NO_ROW);
}

static void vocabulary_free(Vocabulary *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    free(self->index.slots);
    PyBuffer_Release(&self->codes);
    PyBuffer_Release(&self->scales);
    Py_XDECREF(self->clean);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *vocabulary_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    PyObject *keys, *codes, *scales, *clean;
    if (!PyArg_ParseTuple(arguments, "SOOO", &keys, &codes, &scales, &clean)) return NULL;
    Vocabulary *self = (Vocabulary *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->clean = Py_NewRef(clean);
    if (!PyObject_GetBuffer(codes, &self->codes, PyBUF_C_CONTIGUOUS) &&
        !PyObject_GetBuffer(scales, &self->scales, PyBUF_C_CONTIGUOUS)) {
        size_t rows = count_of('\n', span_of(keys));
        bool fits = self->codes.ndim == 2 && self->codes.itemsize == 1 && (size_t)self->codes.shape[0] == rows &&
                    (size_t)self->scales.len == rows * sizeof(float) && rows >= HASHED_ROWS && rows < NO_ROW;
        if (!fits) PyErr_SetString(PyExc_ValueError, "the keys, codes and scales do not fit each other");
        else if (!build_index(span_of(keys), &self->index)) PyErr_NoMemory();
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
