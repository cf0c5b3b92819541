#pragma once

#include "apps/commands.hpp"

namespace gpupca::app {

struct Invocation {
  Command command = nullptr;  ///< null if the line only asked for help or the version
  Arguments arguments;
};

/// Prints the help if that is asked for. Throws InputError for bad usage.
Invocation parse_command_line(int argc, const char* const* argv);

}  // namespace gpupca::app
