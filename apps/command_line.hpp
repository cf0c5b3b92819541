#pragma once

#include "apps/commands.hpp"

namespace gpupca::app {

struct Invocation {
  Command command = nullptr;  ///< null if the line only asked for help or the version
  Arguments arguments;
  std::string help;  ///< the answer to such a line
};

/// `words` follow the program's name. Throws InputError for bad usage.
Invocation parse_command_line(const std::vector<std::string>& words);

/// Whether a command has this option, such as "--whiten".
bool has_option(const std::string& command, const std::string& flag);

}  // namespace gpupca::app
