#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "apps/program.hpp"

namespace gpupca::app {
namespace {

std::atomic<std::int64_t> lost_page_count = 0;
const std::size_t page_bytes = sysconf(_SC_PAGESIZE);

/// Reading past the end of a mapped file that has shrunk raises SIGBUS. A page of zeros in its
/// place lets the thread go on to the next check of lost_pages(), which ends the work with an
/// exception.
void replace_lost_page(int number, siginfo_t* fault, void* /*context*/) {
  char* address = static_cast<char*>(fault->si_addr);
  char* page = address - reinterpret_cast<std::uintptr_t>(address) % page_bytes;
  ++lost_page_count;
  if (fault->si_code == BUS_ADRERR &&
      mmap(page, page_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page)
    return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

std::int64_t lost_pages() { return lost_page_count; }

void prepare_process() {
  std::signal(SIGXFSZ, SIG_IGN);  // so that a write past the size limit fails, and is cleaned up
  std::signal(SIGPIPE, SIG_IGN);  // so that `| head` does not end the work
  struct sigaction on_lost_page {};
  on_lost_page.sa_sigaction = replace_lost_page;
  on_lost_page.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &on_lost_page, nullptr);
  // The next file to be opened would take the place of a closed stream. This placeholder is open
  // in the wrong direction, so using the stream still fails.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace gpupca::app
