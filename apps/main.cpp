#include <iostream>

#include "apps/command_line.hpp"
#include "apps/program.hpp"

int main(int argc, char** argv) try {
  using namespace gpupca::app;
  prepare_process();
  const auto [command, arguments, help] = parse_command_line({argv + 1, argv + argc});
  std::cout << help;
  if (command == nullptr) return 0;
  Console console(arguments.json ? Console::Mode::json : Console::Mode::text);
  Steps steps(arguments, console);
  steps.guarded([&steps, run = command] { run(steps); });
  console.finish();
} catch (const std::exception& error) {
  std::cerr << "gpupca: " << gpupca::app::message_of(error) << '\n';
  return gpupca::app::exit_status_of(error);
}
