/* Cosines with 4-bit rows as they are stored, for int4.py. The package works without this. */

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DIMENSIONS 4096
#define LANES 8

typedef unsigned char byte;

#if defined(__x86_64__) && defined(__GNUC__)
#define MAY_SCAN
#include "signs.h"
#endif

typedef struct {
    PyObject_HEAD
    Py_buffer codes, scales;
    size_t count, width, row_bytes;
    float levels[16];
#ifdef MAY_SCAN
    Scanner scanner; /* it has no memory until the first scan */
#endif
} Rows;

typedef struct { float cosine; uint32_t row; } Scored;

/* A converter for `PyArg_ParseTuple`, of an array whose items are aligned. */
static int as_array(PyObject *object, Py_buffer *view, int flags) {
    if (!object) return PyBuffer_Release(view), 0;
    if (PyObject_GetBuffer(object, view, flags | PyBUF_C_CONTIGUOUS)) return 0;
    if (!view->len || (view->itemsize >= 4 && (uintptr_t)view->buf % (size_t)view->itemsize == 0)) return Py_CLEANUP_SUPPORTED;
    PyBuffer_Release(view);
    return PyErr_SetString(PyExc_ValueError, "expected an aligned array"), 0;
}
static int to_read(PyObject *object, void *view) { return as_array(object, view, 0); }
static int to_write(PyObject *object, void *view) { return as_array(object, view, PyBUF_WRITABLE); }

static bool has_shape(const Py_buffer *view, size_t count, size_t itemsize) {
    return (size_t)view->len == count * itemsize && (!count || (size_t)view->itemsize == itemsize);
}

static PyObject *misfit(void) { return PyErr_Format(PyExc_ValueError, "the arguments do not fit the rows"); }
static PyObject *not_finite(void) { return PyErr_Format(PyExc_FloatingPointError, "a row is not finite"); }

static inline float scale_of(const Rows *self, size_t row) { return ((const float *)self->scales.buf)[row]; }
static inline bool is_sound(const Rows *self, size_t row) { return fabsf(scale_of(self, row)) < 1e17f; }

/* `values` has room for one more. */
static inline void decode(const Rows *self, size_t row, float *values) {
    const byte *codes = (const byte *)self->codes.buf + row * self->row_bytes;
    for (size_t i = 0; i < self->row_bytes; i++) values[2 * i] = self->levels[codes[i] & 15], values[2 * i + 1] = self->levels[codes[i] >> 4];
}

/* NaN if the row is damaged. Every path ends here, so a row has one score on all of them. */
static float cosine_of(const Rows *self, const float *query, size_t row) {
    float values[MOST_DIMENSIONS + 1], products[LANES] = {0}, squares[LANES] = {0}, scale = scale_of(self, row);
    if (!is_sound(self, row)) return NAN;
    decode(self, row, values);
    size_t i = 0;
    for (; i + LANES <= self->width; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++) {
            products[lane] += values[i + lane] * query[i + lane];
            squares[lane] += values[i + lane] * values[i + lane];
        }
    double product = 0, square = 0;
    for (; i < self->width; i++) product += values[i] * query[i], square += values[i] * values[i];
    for (size_t lane = 0; lane < LANES; lane++) product += products[lane], square += squares[lane];
    double cosine = scale == 0 ? 0 : (scale > 0 ? product : -product) / sqrt(square);
    return (float)(cosine > 1 ? 1 : cosine < -1 ? -1 : cosine);
}

static int best_first(const void *first, const void *second) {
    const Scored *a = first, *b = second;
    return a->cosine != b->cosine ? (a->cosine < b->cosine) - (a->cosine > b->cosine) : (a->row > b->row) - (a->row < b->row);
}

/* Scores and sorts them. False if a row is damaged. */
static bool rank(const Rows *self, const float *query, Scored *scored, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (isnan(scored[i].cosine = cosine_of(self, query, scored[i].row))) return false;
    qsort(scored, count, sizeof(Scored), best_first);
    return true;
}

static PyObject *rows_cosines(Rows *self, PyObject *arguments) {
    Py_buffer query, out;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_read, &query, to_write, &out)) return NULL;
    bool fits = has_shape(&query, self->width, 4) && has_shape(&out, self->count, 4), is_finite = true;
    for (size_t row = 0; fits && row < self->count; row++) is_finite &= !isnan(((float *)out.buf)[row] = cosine_of(self, query.buf, row));
    PyBuffer_Release(&query);
    PyBuffer_Release(&out);
    return !fits ? misfit() : is_finite ? Py_NewRef(Py_None) : not_finite();
}

/* As `direction` of linalg.py gives it. */
static void direction_of(const Rows *self, size_t row, float *values) {
    double square = 0;
    decode(self, row, values);
    for (size_t i = 0; i < self->width; i++) values[i] *= scale_of(self, row), square += (double)values[i] * values[i];
    double length = square > 0 ? sqrt(square) : 1;
    for (size_t i = 0; i < self->width; i++) values[i] = (float)(values[i] / length);
}

static PyObject *rows_directions(Rows *self, PyObject *arguments) {
    PyObject *listed;
    Py_buffer out;
    if (!PyArg_ParseTuple(arguments, "O!O&", &PyList_Type, &listed, to_write, &out)) return NULL;
    size_t count = (size_t)PyList_Size(listed);
    bool fits = has_shape(&out, count * self->width, 4), is_finite = true;
    for (size_t i = 0; fits && is_finite && i < count; i++) {
        float values[MOST_DIMENSIONS + 1];
        size_t row = PyLong_AsSize_t(PyList_GetItem(listed, (Py_ssize_t)i));
        if (!(fits = row < self->count) || !(is_finite = is_sound(self, row))) break;
        direction_of(self, row, values);
        memcpy((float *)out.buf + i * self->width, values, 4 * self->width);
    }
    PyBuffer_Release(&out);
    return PyErr_Occurred() ? NULL : !fits ? misfit() : is_finite ? Py_NewRef(Py_None) : not_finite();
}

static PyObject *as_lists(const Scored *scored, Py_ssize_t count) {
    PyObject *rows = PyList_New(count), *cosines = PyList_New(count);
    for (Py_ssize_t i = 0; rows && cosines && i < count && !PyErr_Occurred(); i++) {
        PyList_SetItem(rows, i, PyLong_FromUnsignedLong(scored[i].row));
        PyList_SetItem(cosines, i, PyFloat_FromDouble(scored[i].cosine));
    }
    PyObject *both = PyErr_Occurred() ? NULL : PyTuple_Pack(2, rows, cosines);
    Py_XDECREF(rows);
    Py_XDECREF(cosines);
    return both;
}

static PyObject *rows_ranked(Rows *self, PyObject *arguments) {
    Py_ssize_t own;
    PyObject *listed, *answer = NULL;
    if (!PyArg_ParseTuple(arguments, "nO!", &own, &PyList_Type, &listed)) return NULL;
    Py_ssize_t count = PyList_Size(listed);
    Scored *scored = malloc(((size_t)count + 1) * sizeof(Scored));
    if (!scored) return PyErr_NoMemory();
    bool fits = (size_t)own < self->count;
    for (Py_ssize_t i = 0; fits && i < count; i++) {
        size_t row = PyLong_AsSize_t(PyList_GetItem(listed, i));
        if (!(fits = row < self->count)) break;
        scored[i].row = (uint32_t)row;
#ifdef __GNUC__
        for (size_t j = 0; j < self->row_bytes + 63; j += 64) __builtin_prefetch((byte *)((uintptr_t)self->codes.buf + row * self->row_bytes + j));
#endif
    }
    if (fits) {
        float query[MOST_DIMENSIONS + 1];
        direction_of(self, (size_t)own, query);
        answer = rank(self, query, scored, (size_t)count) ? as_lists(scored, count) : not_finite();
    } else if (!PyErr_Occurred()) misfit();
    free(scored);
    return answer;
}

#ifdef MAY_SCAN
typedef enum { DONE, NO_MEMORY, MISFIT, NOT_FINITE } Outcome;

static Outcome answer_one(const Rows *self, const float *query, Search *search, int64_t *positions, float *cosines) {
    find(&self->scanner, query, search);
    if (search->count < search->k) return MISFIT;
    Scored *scored = malloc(search->count * sizeof(Scored));
    if (!scored) return NO_MEMORY;
    for (size_t i = 0; i < search->count; i++) scored[i].row = search->chosen[i];
    bool is_finite = rank(self, query, scored, search->count);
    for (size_t i = 0; is_finite && i < search->k; i++) positions[i] = scored[i].row, cosines[i] = scored[i].cosine;
    free(scored);
    return is_finite ? DONE : NOT_FINITE;
}

static PyObject *rows_nearest(Rows *self, PyObject *arguments) {
    Py_buffer queries, listed, positions, cosines;
    Py_ssize_t k, start, stop;
    if (!PyArg_ParseTuple(arguments, "O&nnnO&O&O&", to_read, &queries, &k, &start, &stop, to_read, &listed, to_write, &positions,
                          to_write, &cosines))
        return NULL;
    Scanner *scanner = &self->scanner;
    size_t count = (size_t)queries.len / 4 / self->width, allowed = (size_t)listed.len / 8;
    bool fits = k > 0 && (size_t)k <= self->count && has_shape(&queries, count * self->width, 4) && has_shape(&listed, allowed, 8) &&
                has_shape(&positions, count * (size_t)k, 8) && has_shape(&cosines, count * (size_t)k, 4);
    Outcome outcome = fits ? NO_MEMORY : MISFIT;
    if (fits && (scanner->agreements || new_scanner(self->codes.buf, self->scales.buf, self->levels, self->count, self->width, scanner))) {
        Py_BEGIN_ALLOW_THREADS
        Search search = new_search(scanner, (size_t)k);
        outcome = search.cosines ? DONE : NO_MEMORY;
        for (size_t i = 0; i < count && outcome == DONE; i++)
            if (!allow(scanner, (size_t)start, (size_t)stop, listed.buf, allowed, &search)) outcome = MISFIT;
            else outcome = answer_one(self, (float *)queries.buf + i * self->width, &search, (int64_t *)positions.buf + i * k, (float *)cosines.buf + i * k);
        free(search.cosines);
        Py_END_ALLOW_THREADS
    }
    PyBuffer_Release(&queries);
    PyBuffer_Release(&listed);
    PyBuffer_Release(&positions);
    PyBuffer_Release(&cosines);
    return outcome == DONE ? Py_NewRef(Py_None) : outcome == NO_MEMORY ? PyErr_NoMemory() : outcome == MISFIT ? misfit() : not_finite();
}
#endif

static void rows_free(Rows *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    PyBuffer_Release(&self->codes);
    PyBuffer_Release(&self->scales);
#ifdef MAY_SCAN
    free(self->scanner.agreements);
#endif
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *rows_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    Rows *self = (Rows *)PyType_GenericAlloc(type, 0);
    Py_buffer levels;
    Py_ssize_t width;
    if (self && PyArg_ParseTuple(arguments, "y*O&O&n", &self->codes, to_read, &self->scales, to_read, &levels, &width)) {
        self->count = (size_t)self->scales.len / 4, self->width = (size_t)width, self->row_bytes = (self->width + 1) / 2;
        bool fits = width > 0 && width <= MOST_DIMENSIONS && self->count <= INT32_MAX && has_shape(&levels, 16, 4) &&
                    has_shape(&self->scales, self->count, 4) && (size_t)self->codes.len == self->count * self->row_bytes;
        if (fits) memcpy(self->levels, levels.buf, sizeof self->levels);
        else misfit();
        PyBuffer_Release(&levels);
    }
    if (PyErr_Occurred()) Py_CLEAR(self);
    return (PyObject *)self;
}

static PyMethodDef rows_methods[] = {
    {"cosines", (PyCFunction)rows_cosines, METH_VARARGS, NULL},
    {"directions", (PyCFunction)rows_directions, METH_VARARGS, NULL},
    {"ranked", (PyCFunction)rows_ranked, METH_VARARGS, NULL},
    {NULL}, /* `nearest`, if the processor can scan */
    {NULL},
};
static PyType_Slot rows_slots[] = {{Py_tp_new, rows_new}, {Py_tp_dealloc, rows_free}, {Py_tp_methods, rows_methods}, {0}};
static PyType_Spec rows_spec = {"staticlookup._search._int4.Rows", sizeof(Rows), 0, Py_TPFLAGS_DEFAULT, rows_slots};
static PyModuleDef module_definition = {PyModuleDef_HEAD_INIT, "_int4", NULL, -1, NULL};

PyMODINIT_FUNC PyInit__int4(void) {
#ifdef MAY_SCAN
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        rows_methods[3] = (PyMethodDef){"nearest", (PyCFunction)rows_nearest, METH_VARARGS, NULL};
#endif
    PyObject *module = PyModule_Create(&module_definition), *type = PyType_FromSpec(&rows_spec);
    if (module && (!type || PyModule_AddObjectRef(module, "Rows", type))) Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}
