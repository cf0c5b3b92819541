#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "apps/commands.hpp"

namespace gpupca::app {

/// Checks, before any work, that the output has one of `extensions`, can be written, and is not an
/// input. Returns its extension in lower case.
std::string check_output(const Arguments& arguments,
                         std::initializer_list<std::string_view> extensions);

/// Runs `write` to its end before a signal stops the program, so that no temporary file stays.
void uninterrupted(const std::function<void()>& write);

}  // namespace gpupca::app
