#pragma once

#include <CLI/CLI.hpp>

#include "apps/arguments.hpp"
#include "io/base/names.hpp"

/// The options that many commands have. Parsing stores their values in `arguments`.
namespace gpupca::app {

inline CLI::Option* add_text(CLI::App& app, const std::string& flag, const std::string& form,
                             const std::string& help,
                             const std::function<void(const std::string&)>& take) {
  return app.add_option_function<std::string>(flag, take, help)->type_name(form);
}

template <class Enum, std::size_t kCount, class Value>
void add_choice(CLI::App& app, const std::string& flag, const std::array<Enum, kCount>& choices,
                Value& value, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(kCount);
  for (const Enum choice : choices) names.emplace_back(name_of(choice));
  add_text(app, flag, "NAME", help, [&](const std::string& name) {
    value = io::named(choices, name);
  })->check(CLI::IsMember(names));
}

inline CLI::Option* add_path(CLI::App& sub, const std::string& name, std::filesystem::path& path,
                             const std::string& help) {
  return sub.add_option(name, path, help)->type_name("PATH");
}

void add_context(CLI::App& sub, Arguments& arguments);
void add_shape_options(CLI::App& sub, Arguments& arguments);
void add_array_options(CLI::App& sub, Arguments& arguments);
void add_table_options(CLI::App& sub, Arguments& arguments);
/// The input and all of the above, which come after the command's own. With `has_output`, the input
/// is required, and --index is offered.
CLI::Option* add_input(CLI::App& sub, Arguments& arguments, const std::string& name,
                       const std::string& help, bool has_output = true);

}  // namespace gpupca::app
