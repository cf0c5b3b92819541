#pragma once

#include <chrono>
#include <functional>
#include <utility>

#include "apps/arguments.hpp"
#include "apps/console.hpp"

namespace gpupca::app {

class Stopwatch {
 public:
  /// The seconds since the last lap.
  double lap() {
    const auto before = std::exchange(start_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(start_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// `result`, which has a row for each of the input's, with their names and labels.
io::Data named_like(RowSource result, const io::Data& input, std::vector<std::string> columns);

/// The data as a stream with its gaps filled.
io::Data filled(const Model& model, io::Data data);

/// One run of a command, and the steps that the commands share.
class Steps {
 public:
  /// Gives the context to compute in. A queue's job waits in it for its turn.
  using Turn = std::function<Context(ContextOptions)>;

  Steps(const Arguments& given, Console& output, Turn turn = {});

  /// Runs `work`. If a mapped input loses pages meanwhile, this throws io::InputLost whatever the
  /// work does, and no file is written from then on.
  void guarded(const std::function<void()>& work) const;

  /// Call it once the input has been read.
  const Context& context();

  [[nodiscard]] io::SavedModel model() const;
  /// With its missing values, if the rule allows any.
  [[nodiscard]] io::Data input_to_fit(Missing missing) const;
  /// These apply --missing. With `may_stream`, a large input is read as it is needed.
  [[nodiscard]] io::Data input(bool may_stream) const;
  [[nodiscard]] io::Data input_for(const io::SavedModel& saved, bool may_stream) const;
  /// If the results are drawn, --image-shape is theirs and not the scores'.
  [[nodiscard]] io::Data scores_for(const io::SavedModel& saved, bool draws) const;
  /// Those of --weights, or none. A column of weights leaves the data.
  [[nodiscard]] std::vector<double> take_weights(io::Data& data) const;

  void write(const char* role, const std::filesystem::path& path, const std::function<void()>& save,
             std::string_view detail = "") const;
  void write_index(const io::Data& data) const;
  void write_data(const io::Data& data, const std::string& variable) const;
  void write_result(RowSource result, const io::Data& input, std::vector<std::string> columns,
                    const std::string& variable) const;
  void write_plot(MatrixView points, const io::Data& input,
                  const std::vector<std::string>& titles) const;
  void write_figure(const char* role, const std::filesystem::path& path,
                    const io::Figure& figure) const;
  void write_table(const io::ResultTable& table) const;
  /// It says so if the file holds a gallery.
  void write_model(const io::SavedModel& saved) const;

  const Arguments& arguments;
  Console& console;

 private:
  [[nodiscard]] ContextOptions with_progress(BackendKind backend) const;
  [[nodiscard]] io::LoadOptions load_options(bool may_stream, Missing missing) const;
  /// For a command that has no model of its input.
  [[nodiscard]] Missing error_or_drop() const;
  [[nodiscard]] io::Data told(io::Data data, bool drops) const;

  void require_no_lost_page() const;

  std::int64_t lost_pages_before_;
  Turn turn_;
  Context for_files_;
  std::optional<Context> for_computing_;
};

}  // namespace gpupca::app
