/* `split_tokens` of _text/tokens.py and `PythonVocabulary` of sentence_rows.py, compiled. Those define and explain the
   rules; the package works without this one. */

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "texts.h"

#define TEXTS_AT_ONCE 256
#define BYTES_AT_ONCE 32768  /* they stay in the processor's cache */
#define BYTES_WITH_LOCK 4096 /* for less, releasing the interpreter's lock costs about what it saves */
#define WORD_BUFFERS 6
#define ENTRIES_TO_A_ROW 2

/* The memory that one call works in. */
typedef struct {
    Buffer texts;
    Tokens tokens;
    Rows rows;
    Sums sums;
    float *scratch;
} Work;

typedef struct {
    PyObject_HEAD
    Keys keys;
    Matrix matrix;
    size_t rows, entries; /* in use */
    Py_buffer codes, scales, of_words[WORD_BUFFERS];
    Cleaner cleaner;
    Work spare; /* what the last call left, unless another has taken it */
} Vocabulary;

static void free_work(Work *work) {
    free(work->texts.at);
    free_tokens(&work->tokens);
    free(work->rows.at);
    free_sums(&work->sums);
    free(work->scratch);
}

/* The text, alone in `work`. Its `at` is NULL if an exception is set. */
static Span only_text(Work *work, PyObject *text, Cleaner *cleaner) {
    size_t start = add_text(&work->texts, text, cleaner);
    return start ? (Span){work->texts.at + start, work->texts.size - start} : (Span){0};
}

static Span only_bytes(Work *work, PyObject *text) {
    if (PyBytes_Check(text)) return only_text(work, text, NULL);
    return PyErr_SetString(PyExc_TypeError, "expected bytes"), (Span){0};
}

/* Texts are summed between cutting a later one and looking it up, so that its slots have time to arrive. */
static Outcome encode_some(const Vocabulary *self, Work *work, size_t (*places)[2], size_t count, bool listed_only, float *out) {
    const Keys *keys = &self->keys;
    size_t width = self->matrix.width, summed = 0;
    Sums *sums = &work->sums;
    Bound bounds[TEXTS_AT_ONCE + 1];
    bounds[0] = (Bound){sums->sentence.count = 0, sums->words.count = 0};
    if (!work->scratch && !(work->scratch = malloc((2 * width + 1) * sizeof(float)))) return NO_MEMORY;
    for (size_t i = 0; i <= count; i++) {
        if (i < count && !split_tokens((Span){work->texts.at + places[i][0], places[i][1] - places[i][0]}, &keys->index, &work->tokens))
            return NO_MEMORY;
        if (i == count) pad_terms(&sums->sentence);
        for (; summed < i && (i == count || bounds[summed + 1].sentence + AHEAD < bounds[i].sentence); summed++) {
            if (!summed) fetch_first(&self->matrix, &sums->sentence);
            sum_terms(&self->matrix, &keys->words, sums, bounds + summed, work->scratch, out + summed * width);
        }
        if (i == count) break;
        Outcome outcome = find_rows(keys, &work->tokens, listed_only, &work->rows);
        if (outcome != DONE) return outcome;
        if (!count_terms(&keys->words, &work->rows, sums)) return NO_MEMORY;
        bounds[i + 1] = (Bound){sums->sentence.count, sums->words.count};
    }
    return DONE;
}

static PyObject *vocabulary_encode(Vocabulary *self, PyObject *const *arguments, Py_ssize_t given) {
    if (given < 2 || given > 3 || !PyList_Check(arguments[0])) return PyErr_Format(PyExc_TypeError, "expected a list and an array");
    PyObject *texts = arguments[0];
    bool listed_only = given > 2 && arguments[2] == Py_True;
    Py_buffer out;
    if (PyObject_GetBuffer(arguments[1], &out, PyBUF_WRITABLE)) return NULL;
    size_t total = (size_t)PyList_Size(texts), width = self->matrix.width, places[TEXTS_AT_ONCE][2];
    bool is_sound = (size_t)out.len == total * width * sizeof(float) && (uintptr_t)out.buf % sizeof(float) == 0;
    if (!is_sound) PyErr_SetString(PyExc_ValueError, "`out` does not fit");
    Work work = self->spare;
    self->spare = (Work){0};
    Outcome outcome = DONE;
    for (size_t start = 0, count; is_sound && outcome == DONE && start < total; start += count) {
        work.texts.size = 0;
        for (count = 0; is_sound && count < TEXTS_AT_ONCE && start + count < total && work.texts.size < BYTES_AT_ONCE; count++) {
            PyObject *text = Py_XNewRef(PyList_GetItem(texts, (Py_ssize_t)(start + count)));
            is_sound = text && (places[count][0] = add_text(&work.texts, text, &self->cleaner));
            places[count][1] = work.texts.size;
            Py_XDECREF(text);
        }
        if (!is_sound) break;
        PyThreadState *state = work.texts.size > BYTES_WITH_LOCK ? PyEval_SaveThread() : NULL;
        outcome = encode_some(self, &work, places, count, listed_only, (float *)out.buf + start * width);
        if (state) PyEval_RestoreThread(state);
        if (outcome == NO_MEMORY) is_sound = PyErr_NoMemory();
        else if (state) is_sound = !PyErr_CheckSignals();
    }
    if (self->spare.texts.at || work.texts.room > 4 * BYTES_AT_ONCE) free_work(&work);
    else self->spare = work;
    PyBuffer_Release(&out);
    return is_sound ? PyBool_FromLong(outcome == DONE) : NULL;
}

static PyObject *vocabulary_rows(Vocabulary *self, PyObject *text) {
    Work work = {0};
    Span span = only_text(&work, text, &self->cleaner);
    PyObject *list = NULL;
    if (span.at) {
        bool is_sound = split_tokens(span, &self->keys.index, &work.tokens) && find_rows(&self->keys, &work.tokens, false, &work.rows) == DONE;
        list = is_sound ? PyList_New((Py_ssize_t)work.rows.count) : PyErr_NoMemory();
    }
    for (size_t i = 0; list && i < work.rows.count; i++) {
        PyObject *row = PyLong_FromSize_t(work.rows.at[i]);
        if (!row || PyList_SetItem(list, (Py_ssize_t)i, row)) Py_CLEAR(list);
    }
    free_work(&work);
    return list;
}

static PyObject *vocabulary_has(Vocabulary *self, PyObject *token) {
    Work work = {0};
    Span word = only_bytes(&work, token);
    bool has = word.size && (row_in_any_case(&self->keys.index, word) != NO_ROW || word_position(&self->keys, word) != NO_ROW);
    free_work(&work);
    return word.at ? PyBool_FromLong(has) : NULL;
}

/* Sets an exception unless it succeeds. */
static void index_keys(Vocabulary *self, PyObject *keys, size_t first_row) {
    Work work = {0};
    add_keys(only_bytes(&work, keys), first_row, &self->keys.index);
    free_work(&work);
}

/* Other threads may be reading the index, which is why it never moves. */
static PyObject *vocabulary_add(Vocabulary *self, PyObject *keys) {
    if (!PyBytes_Check(keys)) return PyErr_Format(PyExc_TypeError, "expected bytes");
    size_t rows = count_of('\n', span_of(keys)), entries = rows + count_of(' ', span_of(keys));
    if (self->rows + rows > (size_t)self->codes.shape[0] || self->entries + entries >= self->keys.index.mask) Py_RETURN_FALSE;
    index_keys(self, keys, self->rows);
    self->rows += rows, self->entries += entries;
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_True);
}

static void vocabulary_free(Vocabulary *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    free(self->keys.index.slots);
    free_words(&self->keys.words);
    for (size_t i = 0; i < WORD_BUFFERS; i++) PyBuffer_Release(self->of_words + i);
    PyBuffer_Release(&self->codes);
    PyBuffer_Release(&self->scales);
    Py_XDECREF(self->cleaner.clean);
    Py_XDECREF(self->cleaner.clean_character);
    free_work(&self->spare);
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
    Work work = {0};
    Span padded = only_bytes(&work, keys);
    if (padded.at && !index_words(padded, words)) PyErr_NoMemory();
    free_work(&work);
}

static PyObject *vocabulary_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    PyObject *keys, *codes, *scales, *clean, *words = Py_None, *clean_character = Py_None;
    if (!PyArg_ParseTuple(arguments, "SOOO|OO", &keys, &codes, &scales, &clean, &words, &clean_character)) return NULL;
    Vocabulary *self = (Vocabulary *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->cleaner.clean = Py_NewRef(clean), self->cleaner.clean_character = Py_NewRef(clean_character);
    if (!PyObject_GetBuffer(codes, &self->codes, PyBUF_C_CONTIGUOUS) &&
        !PyObject_GetBuffer(scales, &self->scales, PyBUF_C_CONTIGUOUS)) {
        size_t room = (size_t)self->scales.len / sizeof(float);
        self->rows = count_of('\n', span_of(keys));
        self->entries = self->rows + count_of(' ', span_of(keys));
        self->keys.is_growing = !self->entries;
        bool fits = self->codes.ndim == 2 && self->codes.itemsize == 1 && (size_t)self->codes.shape[0] == room && self->codes.shape[1] &&
                    (self->keys.is_growing || self->rows == room) && room >= HASHED_ROWS && room < NO_ROW;
        if (!fits) PyErr_SetString(PyExc_ValueError, "the keys, codes and scales do not fit each other");
        else if (!new_index(self->keys.is_growing ? ENTRIES_TO_A_ROW * room : self->entries, self->keys.is_growing, &self->keys.index))
            PyErr_NoMemory();
        else {
            self->matrix = (Matrix){self->codes.buf, self->scales.buf, (size_t)self->codes.shape[1]};
            index_keys(self, keys, 0);
            if (words != Py_None && !PyErr_Occurred()) take_words(self, words);
        }
    }
    if (PyErr_Occurred()) Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *module_split_tokens(PyObject *module, PyObject *text) {
    static uint64_t no_slot;
    static const Index no_keys = {&no_slot, 0, &no_slot};
    Work work = {0};
    Tokens *tokens = &work.tokens;
    Span span = only_bytes(&work, text);
    PyObject *list = !span.at ? NULL : split_tokens(span, &no_keys, tokens) ? PyList_New(tokens->end - tokens->first) : PyErr_NoMemory();
    for (Py_ssize_t i = 0; list && tokens->first + i < tokens->end; i++) {
        span = text_of(tokens->first + i);
        PyObject *token = PyBytes_FromStringAndSize((char *)span.at, (Py_ssize_t)span.size);
        if (!token || PyList_SetItem(list, i, token)) Py_CLEAR(list);
    }
    free_work(&work);
    return list;
}

/* For tests of the plain path. Gives whether AVX2 is now in use. */
static PyObject *module_allow_avx2(PyObject *module, PyObject *is_allowed) {
    return PyBool_FromLong(uses_avx2 = is_allowed == Py_True && has_avx2());
}

static PyMethodDef vocabulary_methods[] = {
    {"encode", (PyCFunction)(void (*)(void))vocabulary_encode, METH_FASTCALL, NULL},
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
static PyMethodDef module_methods[] = {{"split_tokens", module_split_tokens, METH_O, NULL}, {"allow_avx2", module_allow_avx2, METH_O, NULL}, {NULL}};
static PyModuleDef module_definition = {PyModuleDef_HEAD_INIT, "_compiled", NULL, -1, module_methods};

PyMODINIT_FUNC PyInit__compiled(void) {
    byte any_number[8 + PADDING] = "<number>";
    comma_hash = hash_exact((Span){comma, 1}), any_number_hash = hash_exact((Span){any_number, 8});
    for (size_t i = 0; i < sizeof factors / sizeof *factors; i++) factors[i] = mixed(mixed(i ? factors[i - 1] : GOLDEN));
    for (size_t i = 0; i < sizeof count_weights / sizeof *count_weights; i++) count_weights[i] = powf((float)i, COUNT_POWER);
    uses_avx2 = has_avx2();
    PyObject *module = PyModule_Create(&module_definition), *type = PyType_FromSpec(&vocabulary_spec);
    if (module && (!type || PyModule_AddObjectRef(module, "Vocabulary", type))) Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}
