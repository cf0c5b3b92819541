// Words the library's errors for the command line.

#include <algorithm>
#include <map>

#include "apps/program.hpp"
#include "gpupca/io/option_error.hpp"
#include "io/base/utf8.hpp"

namespace gpupca::app {
namespace {

std::string flag_of(const std::string& field) {
  const std::map<std::string, std::string> irregular = {{"colour", "--color"},
                                                        {"ignored_columns", "--ignore-column"},
                                                        {"kept_columns", "--keep-column"}};
  if (irregular.contains(field)) return irregular.at(field);
  std::string flag = "--" + field;
  std::replace(flag.begin(), flag.end(), '_', '-');
  return flag;
}

std::string option_of(const io::Setting& setting) {
  const auto& [field, value] = setting;
  if (value.empty() || value == "true") return flag_of(field);
  if (value == "false") return "--no-" + flag_of(field).substr(2);
  if (field == "decimal") return value == "','" ? "--decimal comma" : "--decimal point";
  return flag_of(field) + " " + value;
}

std::string as_flags(const io::Remedy& remedy) {
  std::string text = remedy.unsets ? "leave out" : "use";
  for (const io::Setting& setting : remedy.settings) text += " " + option_of(setting);
  return text;
}

}  // namespace

std::string message_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return "out of memory";
  if (const auto* gap = dynamic_cast<const MissingValueError*>(&error))
    return gap->cause() + ". Use --missing impute or --missing drop.";
  const auto* advice = dynamic_cast<const io::OptionError*>(&error);
  return io::valid_utf8(advice != nullptr ? advice->message(as_flags) : error.what());
}

}  // namespace gpupca::app
