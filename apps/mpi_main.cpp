// gpupca-mpi: the command's fit, with each rank reading its own rows.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <iostream>

#include "apps/command_line.hpp"
#include "apps/output.hpp"
#include "apps/program.hpp"
#include "apps/summaries.hpp"
#include "gpupca/mpi.hpp"

namespace gpupca::app {
namespace {

/// Puts the rank's number into a name such as part-{rank}.npy. Returns whether it had a place.
bool name_own_file(std::filesystem::path& input, int rank) {
  constexpr std::string_view kMark = "{rank}";
  std::string name = input.string();
  const std::size_t at = name.find(kMark);
  if (at != std::string::npos) input = name.replace(at, kMark.size(), std::to_string(rank));
  return at != std::string::npos;
}

/// The first and the count of this rank's rows.
std::pair<Index, Index> share_of(Index rows, const Communicator& ranks) {
  const Index first = rows * ranks.rank() / ranks.size();
  return {first, rows * (ranks.rank() + 1) / ranks.size() - first};
}

RowSource part_of(const RowSource& all, const Communicator& ranks) {
  RowSource shard = all;
  Index first = 0;
  std::tie(first, shard.rows) = share_of(all.rows, ranks);
  shard.read = [read = all.read, first](Index row, MutableView buffer) {
    return read(first + row, buffer);
  };
  return shard;
}

SparseView part_of(SparseView all, const Communicator& ranks) {
  Index first = 0;
  std::tie(first, all.rows) = share_of(all.rows, ranks);
  all.offsets = static_cast<const std::byte*>(all.offsets) +
                first * (all.index_type == IndexType::int32 ? 4 : 8);
  return all;
}

/// Columns with other names, or pictures of another shape, would be added up without a sign.
void require_same_features(Communicator& ranks, const io::Data& data) {
  const io::ImageShape image = data.schema.image.value_or(io::ImageShape{});
  const std::size_t hash = std::hash<std::string>()(
      fmt::format("{} {} {} {}", fmt::join(data.schema.feature_names, "\n"), image.height,
                  image.width, static_cast<int>(image.order)));
  std::vector<double> hashes(ranks.size());
  if (data.view.rows > 0) hashes[ranks.rank()] = static_cast<double>(1 + hash % (1U << 30U));
  ranks.sum(hashes);
  std::erase(hashes, 0);
  if (std::adjacent_find(hashes.begin(), hashes.end(), std::not_equal_to()) != hashes.end())
    throw InputError("the ranks' files differ in their column names or image shapes");
}

void run(mpi::Ranks& ranks, const std::vector<std::string>& words) {
  const bool leads = ranks.rank() == 0;
  Invocation invocation;
  together(ranks, [&] { invocation = parse_command_line(words); });
  if (leads) std::cout << invocation.help;
  if (invocation.command == nullptr) return;
  if (invocation.command != run_fit) throw InputError("only fit runs over MPI; see fit --help");

  Arguments& arguments = invocation.arguments;
  const bool has_own_file = name_own_file(arguments.input, ranks.rank());
  name_own_file(arguments.weights, ranks.rank());
  if (has_own_file && !(arguments.report.empty() && arguments.index.empty() && !arguments.gallery))
    throw InputError(
        "--report, --index and --gallery need one input for all ranks, not one with {rank}");
  arguments.context = ranks.share_of_machine(arguments.context);
  arguments.load.stream_above = 0;
  Console console(!leads           ? Console::Mode::kept
                  : arguments.json ? Console::Mode::json
                                   : Console::Mode::text);
  const Missing missing = arguments.missing.value_or(Missing::error);
  std::optional<Steps> steps;
  FitInput input;
  together(ranks, [&] {
    if (leads) check_fit(arguments);
    try {
      input = read_fit_input(steps.emplace(arguments, console), missing);
    } catch (const io::OptionError& error) {
      throw FileError(message_of(error));  // only its kind and its message reach the other ranks
    }
  });
  input.is_whole = !has_own_file;
  const io::Data& data = input.data;
  require_same_features(ranks, data);
  FitOptions options = input.options(arguments, missing);
  if (!has_own_file) {
    const auto [first, count] = share_of(std::ssize(input.weights), ranks);
    options.weights = options.weights.subspan(first, count);
  }
  const auto fit_shard = [&](const auto& rows) {
    return fit(steps->context(), ranks, has_own_file ? rows : part_of(rows, ranks), options);
  };
  std::array<double, 1> dense_ranks = {data.sparse ? 0.0 : 1.0};
  ranks.sum(dense_ranks);
  const Model model = dense_ranks[0] == 0 ? fit_shard(*data.sparse) : fit_shard(data.rows());
  together(ranks, [&] { steps->guarded([] {}); });  // no rank has lost a part of its input
  together(ranks, [&] {
    if (!leads) return;
    console.json()["ranks"] = ranks.size();
    steps->guarded([&] { deliver_fit(*steps, model, input); });
    console.finish();
  });
}

}  // namespace
}  // namespace gpupca::app

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  gpupca::app::prepare_process();
  int status = 0;
  try {
    gpupca::mpi::Ranks ranks(MPI_COMM_WORLD);
    gpupca::app::run(ranks, {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    if (rank == 0) std::cerr << "gpupca-mpi: " << gpupca::app::message_of(error) << '\n';
    status = gpupca::app::exit_status_of(error);
  }
  MPI_Finalize();
  return status;
}
