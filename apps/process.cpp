#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "apps/program.hpp"

namespace gpupca::app {

void prepare_process() {
  std::signal(SIGXFSZ, SIG_IGN);  // so that a write past the size limit fails, and is cleaned up
  std::signal(SIGPIPE, SIG_IGN);  // so that `| head` does not end the work
  // The next file to be opened would take the place of a closed stream. This placeholder is open
  // in the wrong direction, so using the stream still fails.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace gpupca::app
