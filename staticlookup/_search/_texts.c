/* `PythonScanner`, `python_best` and `python_mean_and_top` of texts.py, compiled. Those define and explain the rules;
   the package works without this one. The caller has checked that a part's `firsts` and `owners` agree. */

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>
#define HAS_AVX2 __builtin_cpu_supports("avx2")
#endif

#define COUNT_BITS 5
#define MOST_COUNTED 31u
#define BELOW_HASH ((1u << 25) - 1)
#define TOP_CODE 7
#define ROWS_AT_ONCE 256
#define LANES 16
#define AHEAD 4096 /* bytes */
#define LEAST_NORM 0.01f

enum { CODES, STEPS, FIRSTS, OWNERS, LENGTHS, POSTINGS, ARRAYS };

typedef struct {
    Py_buffer held[ARRAYS];
    const uint8_t *codes;
    const float *steps;
    const uint32_t *firsts, *owners, *lengths;
    const uint64_t *postings;
    size_t start, texts, rows, entries;
} Part;

typedef struct {
    PyObject_HEAD
    Part *parts;
    size_t count, texts, dimensions, half;
} Scanner;

typedef struct { int8_t *rounded; int32_t offset; float step, slack; } Query;
typedef struct { uint64_t hash; float weight; } Term;
typedef struct { float value; size_t place; } Scored;

static bool holds_floats(const Py_buffer *buffer, size_t count) {
    if ((size_t)buffer->len == count * sizeof(float)) return true;
    PyErr_SetString(PyExc_ValueError, "an array does not fit");
    return false;
}

static PyObject *list_of(const float *values, size_t count) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *value = PyFloat_FromDouble(values[i]);
        if (!value || PyList_SetItem(list, (Py_ssize_t)i, value)) Py_CLEAR(list);
    }
    return list;
}

/* The caller frees `rounded`, which is NULL after an error. */
static Query read_query(const Scanner *self, const Py_buffer *vector, float slack) {
    Query query = {.slack = slack};
    if (!holds_floats(vector, self->dimensions)) return query;
    if (!(query.rounded = calloc(2 * self->half, 1))) return PyErr_NoMemory(), query;
    const float *values = vector->buf;
    float top = 0;
    for (size_t j = 0; j < self->dimensions; j++) top = fabsf(values[j]) > top ? fabsf(values[j]) : top;
    query.step = top ? top / 127 : 1;
    for (size_t j = 0; j < self->dimensions; j++)
        query.offset += TOP_CODE * (query.rounded[j] = (int8_t)rintf(values[j] / query.step));
    return query;
}

/* The caller frees them. NULL after an error. */
static Term *read_terms(PyObject *hashes, PyObject *weights, size_t *count) {
    *count = (size_t)PyList_Size(hashes);
    Term *terms = calloc(*count + 1, sizeof(Term));
    if (!terms) return PyErr_NoMemory(), NULL;
    for (size_t i = 0; i < *count && !PyErr_Occurred(); i++) {
        terms[i].hash = PyLong_AsUnsignedLongLong(PyList_GetItem(hashes, (Py_ssize_t)i));
        PyObject *weight = weights ? PyList_GetItem(weights, (Py_ssize_t)i) : NULL;
        if (weight) terms[i].weight = (float)PyFloat_AsDouble(weight);
    }
    return PyErr_Occurred() ? (free(terms), NULL) : terms;
}

/* Sets an exception unless there is such a text, whose number then becomes its number in the part. */
static const Part *part_of(const Scanner *self, size_t *text) {
    if (*text >= self->texts) return PyErr_SetString(PyExc_IndexError, "no such text"), NULL;
    const Part *part = self->parts;
    while (*text >= part->start + part->texts) part++;
    *text -= part->start;
    return part;
}

static const uint64_t *first_from(const Part *part, uint64_t posting) {
    const uint64_t *low = part->postings;
    for (size_t size = part->entries; size;) {
        size_t half = size / 2;
        if (low[half] < posting) low += size - half;
        size = half;
    }
    return low;
}

static inline size_t row_in(uint64_t posting) { return (posting & BELOW_HASH) >> COUNT_BITS; }

static inline bool is_of(const Part *part, const uint64_t *at, uint64_t hash) {
    return at < part->postings + part->entries && (*at ^ hash) <= BELOW_HASH && row_in(*at) < part->rows;
}

/* Adds the products of the bytes from `from` on. */
static void add_products(const uint8_t *codes, size_t rows, size_t half, size_t from, const int8_t *query, int32_t *sums) {
    for (size_t i = 0; i < rows; i++, codes += half) {
        int32_t sum = 0;
        for (size_t j = from; j < half; j++) sum += (int16_t)((codes[j] & 15) * query[j] + (codes[j] >> 4) * query[half + j]);
        sums[i] += sum;
    }
}

#ifdef HAS_AVX2
/* Takes rows by fours and bytes by 32s. */
__attribute__((target("avx2"))) static void wide_products(const uint8_t *codes, size_t rows, size_t half,
                                                          const int8_t *query, int32_t *sums) {
    const __m256i nibble = _mm256_set1_epi8(15), one = _mm256_set1_epi16(1);
    for (size_t i = 0; i + 4 <= rows; i += 4, codes += 4 * half) {
        __m256i totals[4] = {0};
        for (size_t j = 0; j + 32 <= half;) {
            __m256i pairs[4] = {0}; /* 16 bits hold the products of four turns */
            for (size_t turn = 0; turn < 4 && j + 32 <= half; turn++, j += 32) {
                __m256i low = _mm256_loadu_si256((const void *)(query + j));
                __m256i high = _mm256_loadu_si256((const void *)(query + half + j));
                __builtin_prefetch(codes + AHEAD + 4 * j);
                __builtin_prefetch(codes + AHEAD + 4 * j + 64);
                for (size_t k = 0; k < 4; k++) {
                    __m256i bytes = _mm256_loadu_si256((const void *)(codes + k * half + j));
                    pairs[k] = _mm256_add_epi16(pairs[k], _mm256_maddubs_epi16(bytes & nibble, low));
                    pairs[k] = _mm256_add_epi16(pairs[k], _mm256_maddubs_epi16(_mm256_srli_epi16(bytes, 4) & nibble, high));
                }
            }
            for (size_t k = 0; k < 4; k++) totals[k] = _mm256_add_epi32(totals[k], _mm256_madd_epi16(pairs[k], one));
        }
        __m256i all = _mm256_hadd_epi32(_mm256_hadd_epi32(totals[0], totals[1]), _mm256_hadd_epi32(totals[2], totals[3]));
        _mm_storeu_si128((void *)(sums + i), _mm_add_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1)));
    }
}
#endif

/* Of at most ROWS_AT_ONCE rows. */
static void estimate(const Part *part, size_t first, size_t rows, size_t half, Query query, float *out) {
    const uint8_t *codes = part->codes + first * half;
    int32_t sums[ROWS_AT_ONCE];
    size_t done = 0;
    memset(sums, 0, rows * sizeof(int32_t));
#ifdef HAS_AVX2
    if (HAS_AVX2) {
        wide_products(codes, done = rows / 4 * 4, half, query.rounded, sums);
        if (half % 32) add_products(codes, done, half, half / 32 * 32, query.rounded, sums);
    }
#endif
    add_products(codes + done * half, rows - done, half, 0, query.rounded, sums + done);
    for (size_t i = 0; i < rows; i++) out[i] = ((float)(sums[i] - query.offset) * query.step + query.slack) * part->steps[first + i];
}

static inline size_t some_of(size_t rows) { return rows < ROWS_AT_ONCE ? rows : ROWS_AT_ONCE; }

static void best_estimates(const Part *part, size_t half, Query query, float *out) {
    bool has_passages = part->rows > part->texts;
    for (size_t i = 0; has_passages && i < part->texts; i++) out[i] = -INFINITY;
    for (size_t first = 0; first < part->rows; first += ROWS_AT_ONCE) {
        float found[ROWS_AT_ONCE];
        size_t rows = some_of(part->rows - first);
        estimate(part, first, rows, half, query, has_passages ? found : out + first);
        for (size_t i = 0; has_passages && i < rows; i++) {
            float *own = out + part->owners[first + i];
            *own = found[i] > *own ? found[i] : *own;
        }
    }
}

static PyObject *scanner_holders(Scanner *self, PyObject *arguments) {
    PyObject *hashes;
    size_t count;
    Term *terms = PyArg_ParseTuple(arguments, "O!", &PyList_Type, &hashes) ? read_terms(hashes, NULL, &count) : NULL;
    PyObject *list = terms ? PyList_New((Py_ssize_t)count) : NULL;
    for (size_t i = 0; list && i < count; i++) {
        size_t holders = 0;
        for (const Part *part = self->parts; part < self->parts + self->count; part++) {
            size_t last = SIZE_MAX;
            for (const uint64_t *at = first_from(part, terms[i].hash); is_of(part, at, terms[i].hash); at++) {
                size_t text = part->rows > part->texts ? part->owners[row_in(*at)] : row_in(*at);
                holders += text != last;
                last = text;
            }
        }
        PyObject *number = PyLong_FromSize_t(holders);
        if (!number || PyList_SetItem(list, (Py_ssize_t)i, number)) Py_CLEAR(list);
    }
    free(terms);
    return list;
}

static PyObject *scanner_holding(Scanner *self, PyObject *arguments) {
    PyObject *hashes;
    size_t count;
    Term *terms = PyArg_ParseTuple(arguments, "O!", &PyList_Type, &hashes) ? read_terms(hashes, NULL, &count) : NULL;
    PyObject *list = terms ? PyList_New(0) : NULL;
    for (const Part *part = self->parts; list && count && part < self->parts + self->count; part++)
        /* Each term in turn leaps to the next text that holds it, until all agree. */
        for (size_t text = 0, agreed = 0, i = 0; list && text < part->texts; i = (i + 1) % count) {
            const uint64_t *at = first_from(part, terms[i].hash | (uint64_t)part->firsts[text] << COUNT_BITS);
            if (!is_of(part, at, terms[i].hash) || part->owners[row_in(*at)] < text) break;
            agreed = part->owners[row_in(*at)] == text ? agreed + 1 : 1;
            text = part->owners[row_in(*at)];
            if (agreed < count) continue;
            PyObject *number = PyLong_FromSize_t(part->start + text++);
            if (!number || PyList_Append(list, number)) Py_CLEAR(list);
            Py_XDECREF(number);
            agreed = 0;
        }
    free(terms);
    return list;
}

static PyObject *scanner_cosines(Scanner *self, PyObject *arguments) {
    Py_buffer vector, out;
    float slack;
    unsigned int shares = 1, own = 0;
    if (!PyArg_ParseTuple(arguments, "y*fw*|II", &vector, &slack, &out, &shares, &own)) return NULL;
    Query query = read_query(self, &vector, slack);
    if (query.rounded && holds_floats(&out, self->texts)) {
        Py_BEGIN_ALLOW_THREADS
        for (size_t i = own; shares && i < self->count; i += shares)
            best_estimates(self->parts + i, self->half, query, (float *)out.buf + self->parts[i].start);
        Py_END_ALLOW_THREADS
    }
    free(query.rounded);
    PyBuffer_Release(&vector);
    PyBuffer_Release(&out);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *scanner_bm25(Scanner *self, PyObject *arguments) {
    PyObject *hashes, *weights;
    Py_buffer out;
    float base, slope;
    size_t count;
    if (!PyArg_ParseTuple(arguments, "O!O!ffw*", &PyList_Type, &hashes, &PyList_Type, &weights, &base, &slope, &out)) return NULL;
    Term *terms = holds_floats(&out, self->texts) ? read_terms(hashes, weights, &count) : NULL;
    for (const Part *part = self->parts; terms && part < self->parts + self->count; part++) {
        float *scores = memset((float *)out.buf + part->start, 0, part->texts * sizeof(float));
        bool has_passages = part->rows > part->texts;
        for (const Term *term = terms; term < terms + count; term++)
            for (const uint64_t *at = first_from(part, term->hash); is_of(part, at, term->hash);) {
                size_t text = has_passages ? part->owners[row_in(*at)] : row_in(*at);
                uint32_t times = *at++ & MOST_COUNTED;
                while (has_passages && is_of(part, at, term->hash) && part->owners[row_in(*at)] == text) times += *at++ & MOST_COUNTED;
                scores[text] += term->weight * (float)times / ((float)times + base + slope * (float)part->lengths[text]);
            }
    }
    free(terms);
    PyBuffer_Release(&out);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *scanner_rows(Scanner *self, PyObject *arguments) {
    PyObject *hashes, *weights, *list = NULL;
    Py_buffer vector;
    Py_ssize_t number;
    float slack;
    if (!PyArg_ParseTuple(arguments, "ny*fO!O!", &number, &vector, &slack, &PyList_Type, &hashes, &PyList_Type, &weights)) return NULL;
    size_t text = (size_t)number, count;
    Query query = read_query(self, &vector, slack);
    const Part *part = query.rounded ? part_of(self, &text) : NULL;
    Term *terms = part ? read_terms(hashes, weights, &count) : NULL;
    if (terms) {
        size_t first = part->firsts[text], rows = part->firsts[text + 1] - first;
        float *scores = malloc(rows * sizeof(float));
        for (size_t i = 0; scores && i < rows; i += ROWS_AT_ONCE) estimate(part, first + i, some_of(rows - i), self->half, query, scores + i);
        for (const Term *term = terms; scores && term < terms + count; term++) {
            const uint64_t *at = first_from(part, term->hash | first << COUNT_BITS);
            for (; is_of(part, at, term->hash) && row_in(*at) - first < rows; at++) scores[row_in(*at) - first] += term->weight;
        }
        list = scores ? list_of(scores, rows) : PyErr_NoMemory();
        free(scores);
    }
    free(terms);
    free(query.rounded);
    PyBuffer_Release(&vector);
    return list;
}

static inline float product_of(const float *a, const float *b, size_t size) {
    float sums[LANES] = {0}, sum = 0;
    for (size_t i = 0; i < size; i += LANES)
#pragma GCC unroll 1
        for (size_t j = 0; j < LANES; j++) sums[j] += a[i + j] * b[i + j];
    for (size_t j = 0; j < LANES; j++) sum += sums[j];
    return sum;
}

static PyObject *scanner_likeness(Scanner *self, PyObject *arguments) {
    PyObject *texts, *shares;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyList_Type, &texts, &PyList_Type, &shares)) return NULL;
    size_t count = (size_t)PyList_Size(texts), half = self->half, width = (self->dimensions + LANES - 1) / LANES * LANES;
    float *vectors = calloc((count + 2) * width + count, sizeof(float));
    if (!vectors) return PyErr_NoMemory();
    float *mean = vectors + count * width, *example = mean + width, *norms = example + width;
    for (size_t i = 0; i < count; i++) {
        size_t text = PyLong_AsSize_t(PyList_GetItem(texts, (Py_ssize_t)i));
        const Part *part = part_of(self, &text);
        if (!part) return free(vectors), NULL;
        const uint8_t *codes = part->codes + part->firsts[text] * half;
        float step = part->steps[part->firsts[text]], *vector = vectors + i * width, share = 1 / (float)count;
        for (size_t j = 0; j < half; j++) vector[j] = (float)((codes[j] & 15) - TOP_CODE) * step;
        for (size_t j = half, end = self->dimensions; j < end; j++) vector[j] = (float)((codes[j - half] >> 4) - TOP_CODE) * step;
        for (size_t j = 0; j < width; j++) mean[j] += share * vector[j];
    }
    for (size_t i = 0; i < count; i++) {
        float *vector = vectors + i * width;
        for (size_t j = 0; j < width; j++) vector[j] -= mean[j];
        norms[i] = sqrtf(product_of(vector, vector, width)) + LEAST_NORM;
        if (i >= (size_t)PyList_Size(shares)) continue;
        float share = (float)PyFloat_AsDouble(PyList_GetItem(shares, (Py_ssize_t)i)) / norms[i];
        for (size_t j = 0; j < width; j++) example[j] += share * vector[j];
    }
    for (size_t i = 0; i < count; i++) norms[i] = product_of(vectors + i * width, example, width) / norms[i];
    PyObject *list = PyErr_Occurred() ? NULL : list_of(norms, count);
    free(vectors);
    return list;
}

static void scanner_free(Scanner *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    for (size_t i = 0; i < self->count; i++)
        for (size_t j = 0; j < ARRAYS; j++) PyBuffer_Release(self->parts[i].held + j);
    free(self->parts);
    PyObject_Free(self);
    Py_DECREF(type);
}

/* Sets an exception unless it succeeds. */
static void take_part(Scanner *self, PyObject *arrays, Part *part) {
    Py_buffer *held = part->held;
    for (Py_ssize_t j = 0; j < ARRAYS; j++) {
        PyObject *array = PyTuple_GetItem(arrays, j);
        if (!array || PyObject_GetBuffer(array, held + j, PyBUF_C_CONTIGUOUS)) return;
    }
    part->codes = held[CODES].buf, part->steps = held[STEPS].buf, part->firsts = held[FIRSTS].buf;
    part->owners = held[OWNERS].buf, part->lengths = held[LENGTHS].buf, part->postings = held[POSTINGS].buf;
    part->rows = (size_t)held[STEPS].len / 4, part->texts = (size_t)held[LENGTHS].len / 4;
    part->entries = (size_t)held[POSTINGS].len / 8, part->start = self->texts;
    self->texts += part->texts;
    if ((size_t)held[CODES].len != part->rows * self->half || held[OWNERS].len != held[STEPS].len || held[FIRSTS].len != held[LENGTHS].len + 4)
        PyErr_SetString(PyExc_ValueError, "the arrays of a part do not fit each other");
}

static PyObject *scanner_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    PyObject *parts;
    Py_ssize_t dimensions;
    if (!PyArg_ParseTuple(arguments, "O!n", &PyList_Type, &parts, &dimensions)) return NULL;
    Scanner *self = (Scanner *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    size_t count = (size_t)PyList_Size(parts);
    self->dimensions = (size_t)dimensions, self->half = (self->dimensions + 1) / 2;
    if (!(self->parts = calloc(count + 1, sizeof(Part)))) PyErr_NoMemory();
    for (; self->count < count && !PyErr_Occurred(); self->count++)
        take_part(self, PyList_GetItem(parts, (Py_ssize_t)self->count), self->parts + self->count);
    if (PyErr_Occurred()) Py_CLEAR(self);
    return (PyObject *)self;
}

static inline bool is_worse(Scored a, Scored b) { return a.value < b.value || (a.value == b.value && a.place > b.place); }

/* Puts `item` in place of the worst, which is at the top of the heap. */
static void replace_worst(Scored *heap, size_t size, Scored item) {
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && is_worse(heap[child + 1], heap[child]);
        if (!is_worse(heap[child], item)) break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

static PyObject *module_best(PyObject *module, PyObject *arguments) {
    Py_buffer first, second;
    Py_ssize_t wanted;
    float weight;
    if (!PyArg_ParseTuple(arguments, "y*y*fn", &first, &second, &weight, &wanted)) return NULL;
    size_t total = (size_t)first.len / sizeof(float), size = (size_t)wanted < total ? (size_t)wanted : total, found = 0;
    Scored *heap = malloc((size + 1) * sizeof(Scored));
    PyObject *answer = NULL;
    if (!heap) PyErr_NoMemory();
    else if (holds_floats(&second, total)) {
        const float *a = first.buf, *b = second.buf;
        for (size_t i = 0; i <= size; i++) heap[i] = (Scored){-INFINITY, 0};
        for (size_t start = 0; size && start < total; start += LANES) {
            int is_promising = start + LANES > total; /* the compiler makes this test wide */
            if (!is_promising) {
                const float *x = a + start, *y = b + start, floor = heap->value;
#pragma GCC unroll 1
                for (size_t j = 0; j < LANES; j++) is_promising += x[j] + weight * y[j] > floor;
            }
            for (size_t i = start; is_promising && i < start + LANES && i < total; i++) {
                float value = a[i] + weight * b[i];
                if (value > heap->value) replace_worst(heap, size, (Scored){value, i}), found += found < size;
            }
        }
        PyObject *places = PyList_New((Py_ssize_t)found), *values = PyList_New((Py_ssize_t)found);
        while (places && values && size--) {
            if (size < found) {
                PyList_SetItem(places, (Py_ssize_t)size, PyLong_FromSize_t(heap->place));
                PyList_SetItem(values, (Py_ssize_t)size, PyFloat_FromDouble(heap->value));
            }
            replace_worst(heap, size, heap[size]);
        }
        if (!PyErr_Occurred()) answer = PyTuple_Pack(2, places, values);
        Py_XDECREF(places);
        Py_XDECREF(values);
    }
    free(heap);
    PyBuffer_Release(&first);
    PyBuffer_Release(&second);
    return answer;
}

static PyObject *module_mean_and_top(PyObject *module, PyObject *array) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS)) return NULL;
    const float *values = buffer.buf;
    size_t total = (size_t)buffer.len / sizeof(float);
    float sums[ROWS_AT_ONCE] = {0}, counts[ROWS_AT_ONCE] = {0}, tops[ROWS_AT_ONCE], top = -INFINITY;
    for (size_t j = 0; j < ROWS_AT_ONCE; j++) tops[j] = -INFINITY;
    for (size_t start = 0; start < total; start += ROWS_AT_ONCE)
        for (size_t j = 0, size = some_of(total - start); j < size; j++) { /* side by side, so that it can be made wide */
            float value = values[start + j], kept = value > -INFINITY ? value : 0.0f, counted = value > -INFINITY ? 1.0f : 0.0f;
            sums[j] += kept, counts[j] += counted;
            tops[j] = value > tops[j] ? value : tops[j];
        }
    double sum = 0, count = 0;
    for (size_t j = 0; j < ROWS_AT_ONCE; j++) sum += sums[j], count += counts[j], top = tops[j] > top ? tops[j] : top;
    PyBuffer_Release(&buffer);
    return Py_BuildValue("dd", count ? sum / count : 0.0, count ? (double)top : 0.0);
}

static PyMethodDef scanner_methods[] = {
    {"holders", (PyCFunction)scanner_holders, METH_VARARGS, NULL},
    {"holding", (PyCFunction)scanner_holding, METH_VARARGS, NULL},
    {"cosines", (PyCFunction)scanner_cosines, METH_VARARGS, NULL},
    {"bm25", (PyCFunction)scanner_bm25, METH_VARARGS, NULL},
    {"rows", (PyCFunction)scanner_rows, METH_VARARGS, NULL},
    {"likeness", (PyCFunction)scanner_likeness, METH_VARARGS, NULL},
    {NULL},
};
static PyType_Slot scanner_slots[] = {
    {Py_tp_new, scanner_new}, {Py_tp_dealloc, scanner_free}, {Py_tp_methods, scanner_methods}, {0},
};
static PyType_Spec scanner_spec = {
    "staticlookup._search._texts.Scanner", sizeof(Scanner), 0, Py_TPFLAGS_DEFAULT, scanner_slots,
};
static PyMethodDef module_methods[] = {
    {"best", module_best, METH_VARARGS, NULL}, {"mean_and_top", module_mean_and_top, METH_O, NULL}, {NULL},
};
static PyModuleDef module_definition = {PyModuleDef_HEAD_INIT, "_texts", NULL, -1, module_methods};

PyMODINIT_FUNC PyInit__texts(void) {
    PyObject *module = PyModule_Create(&module_definition), *type = PyType_FromSpec(&scanner_spec);
    if (module && (!type || PyModule_AddObjectRef(module, "Scanner", type))) Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}
