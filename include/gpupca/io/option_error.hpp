#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpupca/error.hpp"

namespace gpupca::io {

/// A value for one field of LoadOptions, such as {"skip_rows", "2"} or {"header", "false"}.
struct Setting {
  std::string field;
  std::string value = {};
};

/// One way past an error: what it achieves, and the options that it takes.
struct Remedy {
  std::string purpose;  ///< completes "To ...", such as "read it as the header"
  std::vector<Setting> settings;
  bool unsets = false;  ///< the fields are to be left unset, and not given these values
};

/// An input that other LoadOptions would read. A program with its own names for those options words
/// the remedies itself.
class GPUPCA_API OptionError : public FileError {
 public:
  using Wording = std::function<std::string(const Remedy&)>;

  OptionError(std::string cause, std::vector<Remedy> remedies)
      : FileError(joined(cause, remedies, as_fields)),
        cause_(std::move(cause)),
        remedies_(std::move(remedies)) {}

  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] const std::vector<Remedy>& remedies() const { return remedies_; }
  /// The cause, then a line "To <purpose>, <wording(remedy)>" for each remedy.
  [[nodiscard]] std::string message(const Wording& wording) const {
    return joined(cause_, remedies_, wording);
  }

 private:
  static std::string joined(std::string text, const std::vector<Remedy>& remedies,
                            const Wording& wording) {
    for (const Remedy& remedy : remedies)
      text.append("\n  To ").append(remedy.purpose).append(", ").append(wording(remedy));
    return text;
  }

  static std::string as_fields(const Remedy& remedy) {
    std::string text;
    for (const auto& [field, value] : remedy.settings) {
      text.append(!text.empty() ? " and " : remedy.unsets ? "do not set " : "set ");
      text.append("LoadOptions::").append(field).append(remedy.unsets ? "" : " to " + value);
    }
    return text;
  }

  std::string cause_;
  std::vector<Remedy> remedies_;
};

}  // namespace gpupca::io
