#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>
#include <iostream>
#include <string>

#include "apps/commands.hpp"
#include "io/names.hpp"

namespace gpupca::app {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

template <class Number>
bool parse_whole(const std::string& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

Components parse_components(const std::string& text) {
  if (text == "all") return Components::all();
  if (text == "mle") return Components::mle();
  if (Index count = 0; parse_whole(text, count)) return count;
  if (double share = 0; parse_whole(text, share)) return Components::variance(share);
  throw InputError("-k takes a count, a share between 0 and 1, mle or all, not '" + text + "'");
}

template <class Enum, std::size_t kCount>
void add_choice(CLI::App& app, const std::string& flag, const std::array<Enum, kCount>& choices,
                Enum& value, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(kCount);
  for (const Enum choice : choices) names.emplace_back(name_of(choice));
  app.add_option_function<std::string>(
         flag, [&](const std::string& name) { value = io::named(choices, name); }, help)
      ->check(CLI::IsMember(names));
}

/// Builds the parser. Parsing fills `arguments` and sets `chosen`.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "gpupca " + std::string(version()));
    app_.require_subcommand(1);
    add_fit();

    CLI::App& transform = add("transform", run_transform, "Project data onto a model's components",
                              "model.npz faces/ -o scores.npy");
    add_files(transform, "input", kDataHelp, "The scores, .npy");

    CLI::App& inverse = add("inverse", run_inverse, "Turn scores back into data",
                            "model.npz scores.npy -o data.npy");
    add_files(inverse, "scores", "Scores as transform wrote them, .npy", "The data, .npy");

    CLI::App& reconstruct = add("reconstruct", run_reconstruct, "Rebuild data from its components",
                                "model.npz faces/ -o sheet.png");
    add_files(reconstruct, "input", kDataHelp, "The data (.npy), or a sheet of pictures (.png)");
    reconstruct.add_option("-n,--count", arguments_.pictures, "Samples on a sheet (16)");

    CLI::App& eigenfaces = add("eigenfaces", run_eigenfaces, "Draw the mean and the components",
                               "model.npz -o eigenfaces.png");
    add_files(eigenfaces, "", "", "The sheet, .png");
    eigenfaces.add_option("-n,--count", arguments_.pictures, "Components to draw (31)");

    CLI::App& info =
        add("info", run_info, "Describe a model, or this machine's backends", "model.npz");
    info.add_option("model", arguments_.model, "A model, .npz");
    info.add_flag("--json", arguments_.json, "Print one JSON object");
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kBadInput;
    }
    chosen_(arguments_);
    return 0;
  }

 private:
  static constexpr const char* kDataHelp =
      "A .npy array with samples first, an image, or a folder of images";

  CLI::App& add(const std::string& name, Command command, const std::string& help,
                const std::string& example) {
    CLI::App& sub = *app_.add_subcommand(name, help);
    sub.footer("Example:\n  gpupca " + name + " " + example);
    sub.callback([this, command] { chosen_ = command; });
    return sub;
  }

  void add_context(CLI::App& sub) {
    ContextOptions& context = arguments_.context;
    add_choice(sub, "--backend", io::kBackends, context.backend, "Where to compute (auto)");
    sub.add_option("--threads", context.threads, "CPU threads (all)");
    sub.add_option("--memory-limit", context.memory_limit, "Memory beside the input, such as 512M")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->type_name("SIZE");
  }

  void add_files(CLI::App& sub, const std::string& input, const std::string& input_help,
                 const std::string& output_help) {
    sub.add_option("model", arguments_.model, "A model that fit wrote, .npz")->required();
    if (!input.empty()) sub.add_option(input, arguments_.input, input_help)->required();
    sub.add_option("-o,--output", arguments_.output, output_help)->required();
    if (!input.empty()) add_context(sub);
  }

  void add_fit() {
    FitOptions& options = arguments_.fit;
    CLI::App& fit =
        add("fit", run_fit, "Find the principal components", "faces/ -k 50 -o model.npz");
    fit.add_option("input", arguments_.input, kDataHelp)->required();
    fit.add_option_function<std::string>(
           "-k,--components",
           [&](const std::string& k) { options.components = parse_components(k); },
           "A count, a share of the variance such as 0.95, mle, or all")
        ->required();
    fit.add_option("-o,--output", arguments_.output, "The model, .npz")->required();
    add_choice(fit, "--solver", io::kSolvers, options.solver, "Where the fit starts (auto)");
    add_choice(fit, "--whiten", io::kWhitenings, options.whiten, "How transform whitens (none)");
    fit.add_flag("--standardize", options.standardize, "Give every feature unit variance first");
    fit.add_option("--tolerance", options.tolerance,
                   "The residual to accept (1e-3; float64: 1e-7)");
    fit.add_option("--seed", options.seed, "For the iterative solvers' starting vectors (0)");
    add_context(fit);
    fit.add_flag("--json", arguments_.json, "Print one JSON object");
  }

  CLI::App app_{"Exact, fast principal component analysis.", "gpupca"};
  Arguments arguments_;
  Command chosen_ = nullptr;
};

int fail(const std::exception& error, int status) {
  std::cerr << "gpupca: " << error.what() << '\n';
  return status;
}

}  // namespace
}  // namespace gpupca::app

int main(int argc, char** argv) {
  using namespace gpupca::app;
  std::signal(SIGXFSZ, SIG_IGN);  // so that a write past the size limit fails, and is cleaned up
  try {
    return CommandLine().run(argc, argv);
  } catch (const gpupca::InputError& error) {
    return fail(error, kBadInput);
  } catch (const gpupca::MemoryError& error) {
    return fail(error, kBadInput);
  } catch (const std::exception& error) {
    return fail(error, kFailure);
  }
}
