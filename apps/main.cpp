#include <csignal>
#include <iostream>

#include "apps/command_line.hpp"

namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

int fail(const std::exception& error, int status) {
  std::cerr << "gpupca: " << error.what() << '\n';
  return status;
}

}  // namespace

int main(int argc, char** argv) try {
  std::signal(SIGXFSZ, SIG_IGN);  // so that a write past the size limit fails, and is cleaned up
  std::signal(SIGPIPE, SIG_IGN);  // so that `| head` does not end the work
  const auto [command, arguments] = gpupca::app::parse_command_line(argc, argv);
  if (command == nullptr) return 0;
  gpupca::app::Console console(arguments.json);
  command(arguments, console);
  console.finish();
} catch (const gpupca::InputError& error) {
  return fail(error, kBadInput);
} catch (const gpupca::MemoryError& error) {
  return fail(error, kBadInput);
} catch (const std::exception& error) {
  return fail(error, kFailure);
}
