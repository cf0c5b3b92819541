// The C API: checks what C cannot, calls the C++ library, and turns exceptions into statuses.

#pragma GCC visibility push(default)
#include "gpupca/gpupca.h"
#pragma GCC visibility pop

#include <algorithm>
#include <array>
#include <cstdio>

#include "core/base/text.hpp"
#include "gpupca/gpupca.hpp"
#include "gpupca/io/model_file.hpp"

struct gpupca_context {
  gpupca::Context context;
};

struct gpupca_model {
  gpupca::io::SavedModel saved;
};

namespace {

using namespace gpupca;

static_assert(GPUPCA_BFLOAT16 == static_cast<int>(ElementType::bfloat16) &&
              GPUPCA_BACKEND_CUDA == static_cast<int>(BackendKind::cuda) &&
              GPUPCA_WHITEN_ZCA == static_cast<int>(Whitening::zca) &&
              GPUPCA_MISSING_IMPUTE == static_cast<int>(Missing::impute));

thread_local std::array<char, 1024> last_error;  // fixed, so that a lack of memory can be told too

gpupca_status failure(gpupca_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

template <class Work>
gpupca_status status_of(const Work& work) noexcept try {
  work();
  return GPUPCA_OK;
} catch (const FileError& error) {
  return failure(GPUPCA_FILE_ERROR, error.what());
} catch (const MissingValueError& error) {
  return failure(GPUPCA_INPUT_ERROR, error.cause().c_str());
} catch (const InputError& error) {
  return failure(GPUPCA_INPUT_ERROR, error.what());
} catch (const MemoryError& error) {
  return failure(GPUPCA_MEMORY_ERROR, error.what());
} catch (const std::bad_alloc&) {
  return failure(GPUPCA_MEMORY_ERROR, "out of memory");
} catch (const BackendError& error) {
  return failure(GPUPCA_BACKEND_ERROR, error.what());
} catch (const std::exception& error) {
  return failure(GPUPCA_OTHER_ERROR, error.what());
}

template <class T>
T* present(T* pointer, std::string_view name) {
  if (pointer == nullptr) throw InputError(text(name, " is NULL"));
  return pointer;
}

/// Sets *handle to a new one that holds what `make` gives, or to NULL.
template <class Handle, class Make>
gpupca_status create(Handle** handle, const Make& make) {
  return status_of([&] {
    *present(handle, "the place for the result") = nullptr;
    *handle = new Handle{make()};
  });
}

template <class Enum>
Enum enumerator_up_to(Enum last, std::int32_t value, std::string_view name) {
  if (value < 0 || value > static_cast<int>(last)) throw InputError(text(value, " is no ", name));
  return static_cast<Enum>(value);
}

MutableView view_of(const gpupca_matrix* matrix) {
  const auto [data, type, rows, cols, row_stride, col_stride] = *present(matrix, "a matrix");
  if ((rows > 1 && row_stride == 0) || (cols > 1 && col_stride == 0))
    throw InputError("a matrix has a stride of 0; set row_stride and col_stride");
  return {data,       enumerator_up_to(ElementType::bfloat16, type, "element type"),
          rows,       cols,
          row_stride, col_stride};
}

Context context_of(const gpupca_context* context) {
  return context != nullptr ? context->context : Context();
}

const io::SavedModel& saved_of(const gpupca_model* model) {
  return present(model, "the model")->saved;
}

FitOptions options_of(const gpupca_fit_options& given, Index rows) {
  if (given.n_components != 0 && given.variance_fraction != 0)
    throw InputError("set n_components or variance_fraction, but not both");
  FitOptions options{
      .whiten = enumerator_up_to(Whitening::zca, given.whiten, "whitening"),
      .standardize = given.standardize != 0,
      .missing = enumerator_up_to(Missing::impute, given.missing, "rule for missing values"),
      .ddof = given.ddof};
  if (given.n_components != 0) options.components = given.n_components;
  if (given.variance_fraction != 0)
    options.components = Components::variance(given.variance_fraction);
  if (given.weights != nullptr && rows > 0)
    options.weights = {given.weights, static_cast<std::size_t>(rows)};
  return options;
}

std::vector<double> vector_of(const ModelParts& parts, std::int32_t array) {
  switch (array) {
    case GPUPCA_MEAN: {
      std::vector<double> mean(parts.mean.size());
      std::ranges::transform(parts.mean, parts.mean_remainder, mean.begin(), std::plus());
      return mean;
    }
    case GPUPCA_SCALE:
      return parts.scale.empty() ? std::vector<double>(parts.mean.size(), 1) : parts.scale;
    case GPUPCA_SINGULAR_VALUES: return parts.singular_values;
    case GPUPCA_EXPLAINED_VARIANCE: return parts.explained_variance;
    case GPUPCA_EXPLAINED_VARIANCE_RATIO: return parts.explained_variance_ratio;
    default: throw InputError(text(array, " is none of a model's arrays"));
  }
}

void copy_array(MatrixView array, MutableView out) {
  if (out.rows != array.rows || out.cols != array.cols || result_type_of(out.type) != out.type)
    throw InputError(
        text("the output must be ", array.rows, " x ", array.cols, ", of float32 or float64"));
  if (!array.empty()) present(out.data, "the output's data");
  for (Index i = 0; i < array.rows; ++i) {
    for (Index j = 0; j < array.cols; ++j) {
      if (out.type == ElementType::float32) {
        *out.at<float>(i, j) = static_cast<float>(array(i, j));
      } else {
        *out.at<double>(i, j) = array(i, j);
      }
    }
  }
}

}  // namespace

const char* gpupca_version() { return version().data(); }
const char* gpupca_last_error() { return last_error.data(); }

gpupca_status gpupca_context_create(int32_t backend, int32_t threads, int64_t memory_limit,
                                    gpupca_context** context) {
  return create(context, [&] {
    return Context(
        {enumerator_up_to(BackendKind::cuda, backend, "backend"), threads, memory_limit});
  });
}

void gpupca_context_free(gpupca_context* context) { delete context; }
void gpupca_model_free(gpupca_model* model) { delete model; }

gpupca_status gpupca_fit(const gpupca_context* context, const gpupca_matrix* data,
                         const gpupca_fit_options* options, gpupca_model** model) {
  return create(model, [&] {
    const MatrixView view = view_of(data);
    return io::SavedModel{fit(context_of(context), view,
                              options != nullptr ? options_of(*options, view.rows) : FitOptions())};
  });
}

int64_t gpupca_model_n_samples(const gpupca_model* model) {
  return model != nullptr ? model->saved.model.n_samples() : 0;
}
int64_t gpupca_model_n_features(const gpupca_model* model) {
  return model != nullptr ? model->saved.model.n_features() : 0;
}
int64_t gpupca_model_n_components(const gpupca_model* model) {
  return model != nullptr ? model->saved.model.n_components() : 0;
}
int64_t gpupca_model_n_outputs(const gpupca_model* model) {
  return model != nullptr ? model->saved.model.n_outputs() : 0;
}

gpupca_status gpupca_model_array(const gpupca_model* model, int32_t array,
                                 const gpupca_matrix* out) {
  return status_of([&] {
    const ModelParts& parts = saved_of(model).model.parts();
    if (array == GPUPCA_COMPONENTS) return copy_array(parts.components, view_of(out));
    const std::vector<double> values = vector_of(parts, array);
    copy_array(row_major(values.data(), 1, std::ssize(values)), view_of(out));
  });
}

gpupca_status gpupca_transform(const gpupca_model* model, const gpupca_matrix* data,
                               const gpupca_matrix* scores) {
  return status_of([&] { saved_of(model).model.transform(view_of(data), view_of(scores)); });
}

gpupca_status gpupca_inverse_transform(const gpupca_model* model, const gpupca_matrix* scores,
                                       const gpupca_matrix* data) {
  return status_of(
      [&] { saved_of(model).model.inverse_transform(view_of(scores), view_of(data)); });
}

gpupca_status gpupca_model_save(const gpupca_model* model, const char* path) {
  return status_of([&] { io::save_model(present(path, "the path"), saved_of(model)); });
}

gpupca_status gpupca_model_load(const gpupca_context* context, const char* path,
                                gpupca_model** model) {
  return create(model,
                [&] { return io::load_model(present(path, "the path"), context_of(context)); });
}

gpupca_status gpupca_model_save_bytes(const gpupca_model* model, void* buffer, size_t capacity,
                                      size_t* size) {
  return status_of([&] {
    const std::string bytes = io::model_to_bytes(saved_of(model));
    *present(size, "the place for the size") = bytes.size();
    if (buffer == nullptr) return;
    if (bytes.size() > capacity)
      throw InputError(
          text("the model takes ", bytes.size(), " bytes, but the buffer has ", capacity));
    std::ranges::copy(bytes, static_cast<char*>(buffer));
  });
}

gpupca_status gpupca_model_load_bytes(const gpupca_context* context, const void* bytes, size_t size,
                                      gpupca_model** model) {
  return create(model, [&] {
    return io::model_from_bytes({static_cast<const char*>(present(bytes, "the buffer")), size},
                                context_of(context));
  });
}
