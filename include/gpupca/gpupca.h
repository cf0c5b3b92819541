/* The C API, for C, C++ before C++20, and any language that calls C. It is in libgpupca_model.
 *
 * A function that can fail returns a status. Unless that is GPUPCA_OK, gpupca_last_error tells why,
 * and a handle that it was to give is NULL. No exception leaves a function. Any number of threads
 * may use one context or one model. */

#ifndef GPUPCA_GPUPCA_H
#define GPUPCA_GPUPCA_H

#include <stddef.h>
#include <stdint.h>

#include "version.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpupca_context gpupca_context;
typedef struct gpupca_model gpupca_model;

typedef enum gpupca_status {
  GPUPCA_OK = 0,
  GPUPCA_INPUT_ERROR = 1, /* the data, an option or a shape is not valid */
  GPUPCA_FILE_ERROR = 2,
  GPUPCA_MEMORY_ERROR = 3,
  GPUPCA_BACKEND_ERROR = 4, /* CUDA was asked for, and is missing or has failed */
  GPUPCA_OTHER_ERROR = 5
} gpupca_status;

/* The values of the int32_t fields and arguments below. */
enum { GPUPCA_BACKEND_AUTO = 0, GPUPCA_BACKEND_CPU = 1, GPUPCA_BACKEND_CUDA = 2 };
enum { GPUPCA_WHITEN_NONE = 0, GPUPCA_WHITEN_PCA = 1, GPUPCA_WHITEN_ZCA = 2 };
enum { GPUPCA_MISSING_ERROR = 0, GPUPCA_MISSING_DROP = 1, GPUPCA_MISSING_IMPUTE = 2 };
enum {
  GPUPCA_UINT8 = 0,
  GPUPCA_UINT16 = 1,
  GPUPCA_INT32 = 2,
  GPUPCA_FLOAT32 = 3,
  GPUPCA_FLOAT64 = 4,
  GPUPCA_INT8 = 5,
  GPUPCA_INT16 = 6,
  GPUPCA_FLOAT16 = 7,
  GPUPCA_BFLOAT16 = 8
};

/* The caller's matrix in host memory, with a sample per row. Entry (i, j) is element
 * i * row_stride + j * col_stride of `data`. An input is only read. An output is float32 or
 * float64. */
typedef struct gpupca_matrix {
  void* data;
  int32_t type;
  int64_t rows;
  int64_t cols;
  int64_t row_stride; /* cols for C's order, and 1 for MATLAB's and Julia's */
  int64_t col_stride; /* 1 for C's order, and rows for MATLAB's and Julia's */
} gpupca_matrix;

/* All zeros are the defaults: every component of the centered data. */
typedef struct gpupca_fit_options {
  int64_t n_components;     /* a count, or 0 */
  double variance_fraction; /* in place of a count: the fraction to explain, between 0 and 1 */
  int32_t whiten;
  int32_t standardize;   /* not 0: divide each feature by its standard deviation */
  int32_t ddof;          /* those deviations have the divisor n - ddof */
  int32_t missing;       /* what to do about NaN */
  const double* weights; /* one for each row, or NULL */
} gpupca_fit_options;

/* A model's arrays, for k components of p features. */
enum {
  GPUPCA_COMPONENTS = 0,              /* k x p */
  GPUPCA_MEAN = 1,                    /* 1 x p */
  GPUPCA_SCALE = 2,                   /* 1 x p; ones if the model does not standardize */
  GPUPCA_SINGULAR_VALUES = 3,         /* 1 x k */
  GPUPCA_EXPLAINED_VARIANCE = 4,      /* 1 x k */
  GPUPCA_EXPLAINED_VARIANCE_RATIO = 5 /* 1 x k */
};

/* The library's, as "major.minor.patch". */
const char* gpupca_version(void);
/* The message of this thread's last failure, or "". It lasts until the thread's next failure. */
const char* gpupca_last_error(void);

/* 0 stands for all threads, and for all of the machine's memory. Keep one context for many fits. */
gpupca_status gpupca_context_create(int32_t backend, int32_t threads, int64_t memory_limit,
                                    gpupca_context** context);
/* A model may outlive its context. Both of these take NULL. */
void gpupca_context_free(gpupca_context* context);
void gpupca_model_free(gpupca_model* model);

/* Here and below, a NULL context or NULL options stand for the defaults. */
gpupca_status gpupca_fit(const gpupca_context* context, const gpupca_matrix* data,
                         const gpupca_fit_options* options, gpupca_model** model);

/* Each is 0 for NULL. The outputs are the columns of the scores: p with ZCA whitening, else k. */
int64_t gpupca_model_n_samples(const gpupca_model* model);
int64_t gpupca_model_n_features(const gpupca_model* model);
int64_t gpupca_model_n_components(const gpupca_model* model);
int64_t gpupca_model_n_outputs(const gpupca_model* model);
/* Copies one of the model's arrays into `out`, which has its shape. */
gpupca_status gpupca_model_array(const gpupca_model* model, int32_t array,
                                 const gpupca_matrix* out);

/* The last argument is the output. It has the input's rows, and must not overlap it. */
gpupca_status gpupca_transform(const gpupca_model* model, const gpupca_matrix* data,
                               const gpupca_matrix* scores);
gpupca_status gpupca_inverse_transform(const gpupca_model* model, const gpupca_matrix* scores,
                                       const gpupca_matrix* data);

/* The .npz file that the command and Python read and write. */
gpupca_status gpupca_model_save(const gpupca_model* model, const char* path);
gpupca_status gpupca_model_load(const gpupca_context* context, const char* path,
                                gpupca_model** model);
/* The same in memory. Saving sets *size, and writes the bytes unless `buffer` is NULL. It fails if
 * they are more than `capacity`. */
gpupca_status gpupca_model_save_bytes(const gpupca_model* model, void* buffer, size_t capacity,
                                      size_t* size);
gpupca_status gpupca_model_load_bytes(const gpupca_context* context, const void* bytes, size_t size,
                                      gpupca_model** model);

#ifdef __cplusplus
}
#endif

#endif
