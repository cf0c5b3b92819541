#include "core/model/projection.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"
#include "core/linalg/scaling.hpp"
#include "core/runtime/panels.hpp"
#include "core/runtime/validation.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail {

/// Finds out whether any entry of some panels is NaN or infinite, with one download at the end.
class FiniteCheck {
 public:
  FiniteCheck(Workspace& ws, Index cols)
      : ws_(ws),
        origin_(ws.zeros(ElementType::float64, 1, cols)),
        sums_(ws.allocate(ElementType::float64, 2, cols)),
        total_(ws.zeros(ElementType::float64, 1, cols)) {}

  void add(MatrixView panel) {
    if (panel.empty()) return;
    ws_.backend().moments(panel, origin_, sums_);
    ws_.backend().accumulate(sums_.rows(0, 1), total_);
  }

  [[nodiscard]] bool passes() const {
    if (total_.view().empty()) return true;
    ws_.backend().moments(total_.view().transposed(), origin_.corner(1, 1), sums_.corner(2, 1));
    return std::isfinite(download(ws_, sums_.corner(1, 1))(0, 0));
  }

  static bool all_finite(const std::vector<double>& values) {
    return std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); });
  }

 private:
  Workspace& ws_;
  Buffer origin_, sums_, total_;
};

std::vector<double> score_deviations(const ModelParts& model) {
  std::vector<double> deviations = model.singular_values;
  for (double& deviation : deviations) deviation /= std::sqrt(to_double(model.n_samples - 1));
  return deviations;
}

Projection::Projection(Workspace& ws, const ModelParts& model, MatrixView components,
                       ElementType type)
    : ws_(ws), model_(model), type_(type), components_(components) {
  if (components.type != type) {
    widened_ = ws.copy(components, type);
    components_ = widened_;
  }
}

template <class Visit>
void Projection::walk(MatrixView input, MatrixView terms, Wants wants, const Visit& visit) {
  const bool project = wants != Wants::rows;
  const MatrixView v = components_;
  const Index wanted = v.rows <= 32 && input.col_stride == 1 ? kThinPanelRows : kBlasPanelRows;
  const Index step = std::min(
      input.rows, panel_rows(ws_.costs(), ws_.memory_limit(), v.cols * size_of(type_), wanted));
  // Dot products of short rows spend most of their time on adding up the lanes.
  const bool is_thin = v.rows <= (v.cols > 64 ? 32 : 7);
  const bool in_one =
      wants == Wants::scores && ws_.capabilities().centers_in_products && !is_thin && step > 128;
  const Panel panel(ws_, in_one ? input.col_range(0, 0) : input, type_, Panel::Exactly{step});
  const Buffer scores = ws_.allocate(type_, project ? step : 0, v.rows);
  // NaN or infinity in a row reaches each of its results through the components, if there are any.
  FiniteCheck unused_rows(ws_, v.rows == 0 ? input.cols : 0);
  for (Index first = 0; first < input.rows; first += step) {
    ws_.timer().report(to_double(first) / to_double(input.rows));
    const MatrixView part = input.row_range(first, std::min(step, input.rows - first));
    const MutableView rows =
        part.empty() || in_one ? panel.rows(part.rows) : panel.load({part, terms});
    const MutableView found = project ? scores.rows(0, part.rows) : rows;
    if (in_one) {
      ws_.backend().zero(found);
      ws_.backend().centered_gemm({part, terms}, {v.transposed()}, found);
    } else if (project && v.rows > 0) {
      ws_.backend().gemm(1, rows, v.transposed(), found, false);
    }
    if (v.rows == 0) unused_rows.add(rows);
    visit(rows, found, first);
  }
  if (!unused_rows.passes()) refuse(input, type_);
}

void Projection::refuse(MatrixView input, ElementType type) {
  require_finite(ws_, input);
  throw InputError(text("the values are too large: their results are beyond ", name_of(type)));
}

template <class Compute>
void Projection::map(MatrixView input, MatrixView terms, Wants wants, MatrixView uncentering,
                     MutableView out, const Compute& compute) {
  FiniteCheck results(ws_, out.cols);
  const bool direct =
      !uncentering.empty() && ws_.can_read(out) && out.type == type_ && is_contiguous(out);
  walk(input, terms, wants, [&](MutableView rows, MutableView scores, Index first) {
    if (out.empty()) return;
    const MutableView place = out.row_range(first, rows.rows);
    const MutableView found = compute(rows, scores);
    if (!uncentering.empty()) ws_.backend().convert({found, uncentering}, direct ? place : found);
    if (direct) return results.add(place);
    const bool narrows = size_of(out.type) < size_of(type_);
    results.add(narrows ? ws_.copy(found, out.type).view() : found);
    copy_out(ws_, found, place);
  });
  if (!results.passes()) refuse(input, out.type == ElementType::float32 ? out.type : type_);
}

void Projection::expand(MatrixView scores, MutableView out) {
  if (!scores.empty()) return ws_.backend().gemm(1, scores, components_, out, false);
  ws_.backend().zero(has_contiguous_rows(out) ? out : out.transposed());
}

void Projection::scale_columns(MutableView scores, MatrixView terms) {
  if (!terms.empty()) ws_.backend().convert({scores, terms}, scores);
}

Buffer Projection::centering_terms() {
  return upload(
      ws_,
      detail::centering_terms(model_.mean, model_.mean_remainder, inverses_of(model_.scale), type_)
          .view(),
      type_);
}

// x = ((y + remainder / scale) + mean / scale) * scale: the small term first.
Buffer Projection::uncentering_terms() {
  Table terms(Centered::kTerms, std::ssize(model_.mean));
  for (Index j = 0; j < terms.cols(); ++j) {
    const double scale = model_.scale.empty() ? 1 : model_.scale[j];
    terms(Centered::kShift, j) = -model_.mean_remainder[j] / scale;
    terms(Centered::kRest, j) = -model_.mean[j] / scale;
    terms(Centered::kScale, j) = scale;
  }
  return upload(ws_, terms.view(), type_);
}

Buffer Projection::whitening_terms(bool undo) {
  if (model_.whiten == Whitening::none) return {};
  const std::vector<double> deviations = score_deviations(model_);
  return upload(ws_, scaling_terms(undo ? deviations : inverses_of(deviations)).view(), type_);
}

void Projection::transform(MatrixView data, MutableView out) {
  const Buffer whitening = whitening_terms(false);
  const bool zca = model_.whiten == Whitening::zca;
  map(data, centering_terms(), zca ? Wants::both : Wants::scores, {}, out,
      [&](MutableView rows, MutableView scores) {
        scale_columns(scores, whitening);
        if (zca) expand(scores, rows);
        return zca ? rows : scores;
      });
}

void Projection::inverse_transform(MatrixView scores, MutableView out) {
  const Buffer coloring = whitening_terms(true);
  Buffer expanded;
  const bool zca = model_.whiten == Whitening::zca;
  map(scores, {}, zca ? Wants::both : Wants::rows, uncentering_terms(), out,
      [&](MutableView rows, MutableView whitened) {
        if (!zca && expanded.view().empty()) expanded = ws_.allocate(type_, rows.rows, out.cols);
        const MutableView result = zca ? rows : expanded.rows(0, rows.rows);
        scale_columns(whitened, coloring);
        expand(whitened, result);
        return result;
      });
}

void Projection::reconstruct(MatrixView data, MutableView out) {
  map(data, centering_terms(), Wants::both, uncentering_terms(), out,
      [&](MutableView rows, MutableView scores) {
        expand(scores, rows);
        return rows;
      });
}

Projection::Distances Projection::distances(MatrixView data, bool off_span,
                                            const std::vector<double>* weights) {
  const Buffer weighting = weights ? upload(ws_, scaling_terms(*weights).view(), type_) : Buffer();
  Distances found;
  const auto append = [&](std::vector<double>& all, MatrixView vectors) {
    const std::vector<double> squares = squared_norms(ws_, vectors);
    all.insert(all.end(), squares.begin(), squares.end());
  };
  walk(data, centering_terms(), off_span ? Wants::both : Wants::scores,
       [&](MutableView rows, MutableView scores, Index /*first*/) {
         if (off_span) {
           // From the residual itself: |x|^2 - |scores|^2 would cancel for a sample that fits well.
           if (!scores.empty()) ws_.backend().gemm(-1, scores, components_, rows, true);
           append(found.off_span, rows);
         }
         if (weights != nullptr) {
           scale_columns(scores, weighting);
           append(found.weighted, scores);
         }
       });
  if (!FiniteCheck::all_finite(found.off_span) || !FiniteCheck::all_finite(found.weighted))
    refuse(data, type_);
  return found;
}

}  // namespace gpupca::detail
