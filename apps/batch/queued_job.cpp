#include "apps/batch/queued_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace gpupca::app {
namespace {

namespace fs = std::filesystem;

/// The commands that a job may run, and the keys of their arguments without a flag.
const std::map<std::string, std::vector<std::string>> kQueuedCommands = {
    {"fit", {"input"}},
    {"impute", {"input"}},
    {"transform", {"model", "input"}},
    {"inverse", {"model", "input"}},
    {"reconstruct", {"model", "input"}},
    {"identify", {"model", "input"}},
    {"outliers", {"model", "input"}}};

std::string word_of(const std::string& key, const Json& value) {
  std::string word = value.is_string() ? value.get<std::string>() : value.dump();
  if (!(value.is_string() || value.is_number()) || word.empty() ||
      word.find('\0') != std::string::npos)
    throw InputError(fmt::format("\"{}\" takes a text or a number, not {}", key, value.dump()));
  // Some programs write the count 20 so. 1.0 could as well be a share.
  if (value.is_number() && word != "1.0" && word.ends_with(".0")) word.resize(word.size() - 2);
  return word;
}

void add_option(std::vector<std::string>& words, const std::string& key, const Json& value) {
  if (!has_option(words[0], "--" + key))
    throw InputError(fmt::format("{} has no option --{}", words[0], key));
  if (value.is_boolean()) {
    words.push_back((value == true ? "--" : "--no-") + key);
    return;
  }
  std::vector<std::string> values;
  for (const Json& one : value.is_array() ? value : Json::array({value}))
    values.push_back(word_of(key, one));
  if (key != "ignore-column" && key != "keep-column")
    values = {fmt::format("{}", fmt::join(values, ","))};
  for (const std::string& one : values)
    words.push_back(fmt::format("--{}={}", key, word_of(key, one)));
}

std::vector<std::string> words_of(const Json& line) {
  if (!line.is_object()) throw InputError("a job is a JSON object");
  std::map<std::string, Json> settings;
  for (const auto& item : line.items()) {
    std::string key = item.key() == "k"        ? "components"
                      : item.key() == "scores" ? "input"
                                               : item.key();
    std::replace(key.begin(), key.end(), '_', '-');
    if (key == "id") continue;
    Json& value = settings[key];  // null stands for a key that is not given
    if (!value.is_null() && !item.value().is_null())
      throw InputError(fmt::format("the job gives \"{}\" twice", key));
    if (value.is_null()) value = item.value();
  }
  const auto take = [&](const std::string& key) {
    const auto setting = settings.extract(key);
    if (setting.empty() || setting.mapped().is_null())
      throw InputError(fmt::format("the job has no \"{}\"", key));
    return word_of(key, setting.mapped());
  };
  std::vector<std::string> words = {take("command")};
  const auto command = kQueuedCommands.find(words[0]);
  if (command == kQueuedCommands.end()) {
    throw InputError(
        fmt::format("a job's command is fit, impute, transform, inverse, reconstruct, identify or "
                    "outliers, not '{}'",
                    words[0]));
  }
  std::vector<std::string> paths = {"--"};
  for (const std::string& key : command->second) paths.push_back(take(key));
  for (const auto& [key, value] : settings) {
    // Jobs that come from one table all have the keys of every command.
    const auto knows_key = [&name = key](const auto& other) {
      return name == "model" || has_option(other.first, "--" + name);
    };
    const bool is_unset = value.is_null() || (value == false && key != "header");
    if (!is_unset || std::none_of(kQueuedCommands.begin(), kQueuedCommands.end(), knows_key))
      add_option(words, key, value);
  }
  words.insert(words.end(), paths.begin(), paths.end());
  return words;
}

std::vector<fs::path> resolved(const std::vector<fs::path>& paths) {
  std::vector<fs::path> found;
  for (const fs::path& path : paths) {
    std::error_code ignored;
    if (!path.empty()) found.push_back(weakly_canonical(absolute(path), ignored));
  }
  return found;
}

/// Whether one of `files` is one of `places`, or lies in it.
bool touches(const std::vector<fs::path>& files, const std::vector<fs::path>& places) {
  return std::any_of(files.begin(), files.end(), [&](const fs::path& file) {
    return std::any_of(places.begin(), places.end(), [&](const fs::path& place) {
      return (file / "").native().starts_with((place / "").native());
    });
  });
}

}  // namespace

bool QueuedJob::conflicts_with(const QueuedJob& other) const {
  return touches(outputs, other.inputs) || touches(other.outputs, inputs) ||
         touches(outputs, other.outputs);
}

QueuedJob parse_job(const Json& line, const ContextOptions& defaults) {
  const std::vector<std::string> own = words_of(line);
  std::vector<std::string> words = own;  // of two values for an option, the last counts
  words.insert(words.begin() + 1, {fmt::format("--backend={}", name_of(defaults.backend)),
                                   fmt::format("--threads={}", defaults.threads),
                                   fmt::format("--memory-limit={}", defaults.memory_limit)});
  Invocation invocation = parse_command_line(words);
  if (invocation.command == nullptr) throw InputError("a job cannot ask for help");
  Arguments& given = invocation.arguments;
  if (given.output.empty()) throw InputError("the job has no \"output\"");
  if (given.context.profile.empty()) given.context.profile = defaults.profile;
  return {invocation, own, resolved({given.model, given.input, given.weights}),
          resolved(given.outputs())};
}

}  // namespace gpupca::app
