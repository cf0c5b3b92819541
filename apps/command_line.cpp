#include "apps/command_line.hpp"

#include <CLI/CLI.hpp>
#include <sstream>
#include <string>

#include "apps/option_values.hpp"
#include "apps/shared_options.hpp"
#include "io/base/names.hpp"

namespace gpupca::app {
namespace {

constexpr const char* kDataHelp =
    "A folder of images, an image, or a CSV, .npy, .npz, .mat, .h5ad, .mtx, IDX or fvecs file";

constexpr const char* kDataOrSheetHelp =
    "The data (.npy, .csv or .mat), or a sheet of images (.png or .svg)";

/// Builds the parser. Parsing fills the invocation.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "gpupca " + std::string(version()));
    app_.require_subcommand(1);
    app_.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app_.get_formatter()->column_width(36);
    app_.footer(
        "Each command has its own --help. Example:\n  gpupca fit faces/ -k 50 -o model.npz "
        "--report report.html");
    add_fit();
    add_impute();
    add_model_commands();
    add_table_commands();
    add_gallery_commands();
    add_other_commands();
    add_manifold_commands();
    add_batch();
  }

  Invocation parse(const std::vector<std::string>& words) {
    try {
      app_.parse(std::vector(words.rbegin(), words.rend()));
    } catch (const CLI::Success& request) {
      std::ostringstream help;
      app_.exit(request, help);
      return {nullptr, {}, help.str()};
    } catch (const CLI::ParseError& error) {
      const bool unknown = app_.get_subcommands().empty() && !words.empty();
      throw InputError((unknown ? "'" + words[0] + "' is not a command" : error.what()) +
                       "; see --help");
    }
    return invocation_;
  }

  [[nodiscard]] bool has_option(const std::string& command, const std::string& flag) const {
    return app_.get_subcommand(command)->get_option_no_throw(flag) != nullptr;
  }

 private:
  CLI::App& add(const std::string& name, Command command, const std::string& help,
                const std::string& example) {
    CLI::App& sub = *app_.add_subcommand(name, help);
    sub.footer("Example:\n  gpupca " + name + " " + example);
    sub.callback([this, command] { invocation_.command = command; });
    sub.add_flag("--json", arguments_.json, "Print one JSON object");
    return sub;
  }

  void add_model(CLI::App& sub) {
    add_path(sub, "model", arguments_.model, "A model that fit wrote")->required();
  }

  void add_output(CLI::App& sub, const std::string& help, bool is_required = true) {
    add_path(sub, "-o,--output", arguments_.output, help)
        ->required(is_required)
        ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; });
  }

  void add_leading(CLI::App& sub) {
    sub.add_option("-k,--components", arguments_.leading,
                   "Number of the model's components to use (default: all)")
        ->type_name("K");
  }

  /// `usual` says how many samples the sheet has by default.
  void add_sheet_options(CLI::App& sub, const std::string& usual,
                         const std::string& columns_help = "Number of columns (default: 8)") {
    sub.option_defaults()->group("Sheets");
    sub.add_option("-n,--count", arguments_.pictures,
                   "Number of samples, evenly spread (default: " + usual + ")");
    sub.add_option("--show", arguments_.shown,
                   "The samples, by name, label or row from 0, such as s1/3.pgm,s7,10-14")
        ->type_name("LIST")
        ->allow_extra_args(false)
        ->take_all();
    sub.add_option("--columns", arguments_.sheet_columns, columns_help);
  }

  void add_plot(CLI::App& sub) {
    add_path(sub, "--plot", arguments_.plot, "Also draw the first two dimensions, .png or .svg");
  }

  void add_components(CLI::App& sub, const std::string& usual = "") {
    add_text(sub, "-k,--components", "K",
             "How many: a count, a fraction of the variance (0.95), mle, intrinsic or all" + usual,
             [this](const std::string& k) { arguments_.fit.components = parse_components(k); })
        ->required(usual.empty());
  }

  void add_standardize(CLI::App& sub) {
    CLI::Option* standardize = sub.add_flag("--standardize", arguments_.fit.standardize,
                                            "Give every feature unit variance first");
    sub.add_option(
           "--ddof", arguments_.fit.ddof,
           "Standardize by deviations of divisor n (0, the default, as scikit-learn does) or n - 1 "
           "(1, as R and MATLAB do)")
        ->check(CLI::IsMember({0, 1}))
        ->needs(standardize);
  }

  void add_weights(CLI::App& sub) {
    add_path(sub, "--weights", arguments_.weights,
             "A weight for each sample: a file of numbers, or a column of the table")
        ->type_name("FILE|COLUMN");
  }

  void add_fit() {
    FitOptions& options = arguments_.fit;
    CLI::App& fit = add("fit", run_fit, "Find the principal components",
                        "faces/ -k 50 -o model.npz --report report.html");
    options.components = Components::at_most(50);
    add_components(fit, " (default: all, up to 50)");
    add_output(fit, "The model: .npz, or .mat with MATLAB's names (default: write none)", false);
    fit.add_flag("--gallery", arguments_.gallery,
                 "Keep the samples' scores, names and labels in the model, for identify");
    fit.add_flag("--verbose", arguments_.verbose, "Also print the solver's details");
    add_path(fit, "--report", arguments_.report, "Also write a page of pictures and plots, .html");
    add_choice(fit, "--solver", io::kSolvers, options.solver,
               "Solver to try first (default: auto)");
    add_choice(fit, "--whiten", io::kWhitenings, options.whiten,
               "How transform whitens the scores (default: none)");
    add_standardize(fit);
    fit.add_flag_callback(
        "--no-center", [&options] { options.center = false; },
        "Do not subtract the mean, which gives a truncated SVD");
    add_weights(fit);
    fit.add_option("--tolerance", options.tolerance,
                   "Largest relative residual (default: 1e-3, or 1e-7 for float64 results)");
    fit.add_option("--seed", options.seed,
                   "Seed of the iterative solvers' starting vectors (default: 0)");
    add_input(fit, arguments_, "input", kDataHelp);
  }

  void add_impute() {
    CLI::App& impute =
        add("impute", run_impute, "Fill in missing values from the principal components",
            "measurements.csv -k 5 --standardize -o filled.csv");
    add_components(impute);
    add_output(impute,
               "The data with its gaps filled (.npy, .csv or .mat), or a sheet (.png or .svg)");
    add_standardize(impute);
    add_weights(impute);
    add_sheet_options(impute, "16");
    add_input(impute, arguments_, "input", kDataHelp);
    impute.remove_option(impute.get_option("--missing"));
  }

  void add_model_commands() {
    CLI::App& transform = add("transform", run_transform, "Project data onto a model's components",
                              "model.npz faces/ -o scores.csv");
    add_model(transform);
    add_output(transform,
               "The scores (.npy, .csv or .mat), or a sheet of ZCA-whitened images (.png or .svg)");
    add_leading(transform);
    add_plot(transform);
    add_sheet_options(transform, "32");
    add_input(transform, arguments_, "input", kDataHelp);

    CLI::App& inverse = add("inverse", run_inverse, "Map scores back to the data's space",
                            "model.npz scores.csv -o data.npy");
    add_model(inverse);
    add_output(inverse, kDataOrSheetHelp);
    add_leading(inverse);
    add_path(inverse, "scores", arguments_.input, "Scores as transform wrote them")->required();
    add_sheet_options(inverse, "32");
    add_array_options(inverse, arguments_);
    add_table_options(inverse, arguments_);
    add_context(inverse, arguments_);

    CLI::App& reconstruct = add("reconstruct", run_reconstruct, "Rebuild data from its components",
                                "model.npz faces/ -k 5,20,50 -o sheet.png");
    add_model(reconstruct);
    add_output(reconstruct, kDataOrSheetHelp);
    add_text(reconstruct, "-k,--components", "K[,K...]",
             "Number of components to use (default: all)", [this](const std::string& text) {
               arguments_.counts = parse_counts(text, ',');
               if (arguments_.counts.empty())
                 throw InputError("-k takes counts such as 10,50,150, not '" + text + "'");
             });
    add_sheet_options(reconstruct, "16, or 8 for several K");
    add_input(reconstruct, arguments_, "input", kDataHelp);

    CLI::App& eigenfaces = add("eigenfaces", run_eigenfaces, "Draw the mean and the components",
                               "model.npz -o eigenfaces.png");
    add_model(eigenfaces);
    add_output(eigenfaces, "The sheet, .png or .svg");
    eigenfaces.add_option("-n,--count", arguments_.pictures,
                          "Number of components to draw (default: 31)");
    eigenfaces.add_option("--columns", arguments_.sheet_columns, "Number of columns (default: 8)");
    add_shape_options(eigenfaces, arguments_);
  }

  void add_table_commands() {
    CLI::App& loadings = add("loadings", run_loadings, "Show what each component is made of",
                             "model.npz --kind correlations -o loadings.csv");
    add_model(loadings);
    add_output(loadings, "Also write a row for each feature, .csv", false);
    add_leading(loadings);
    add_choice(
        loadings, "--kind", io::kLoadings, arguments_.loading,
        "The components' entries (default), the features' correlations with the scores, or the "
        "squared entries in percent");

    CLI::App& outliers =
        add("outliers", run_outliers, "Find the samples that do not fit a model, by T2 and Q",
            "model.npz batch7.csv --alpha 0.01 -o outliers.csv");
    add_model(outliers);
    add_output(outliers, "Also write a row for each sample, .csv", false);
    add_leading(outliers);
    outliers.add_option("--alpha", arguments_.alpha,
                        "The chance that a normal sample exceeds each limit (default: 0.05)");
    add_input(outliers, arguments_, "input", kDataHelp, false)->required();
  }

  void add_gallery_commands() {
    MatchOptions& options = arguments_.match;
    CLI::App& identify = add("identify", run_identify, "Name the people in new images",
                             "model.npz new_photos/ -o matches.csv --sheet matches.png");
    add_path(identify, "model", arguments_.model, "A model that was fitted with --gallery")
        ->required();
    add_output(identify, "Also write a row for each sample, .csv", false);
    add_choice(identify, "--metric", io::kMetrics, options.metric,
               "The distance between scores (default: euclidean)");
    identify.add_option("--threshold", options.threshold,
                        "A sample that is farther from everyone is unknown; inf for none (default: "
                        "from the gallery)");
    identify.add_option("--top", options.people, "Number of nearest people to list (default: 3)");
    add_path(identify, "--sheet", arguments_.sheet,
             "Also draw samples beside their matches, .png or .svg");
    add_sheet_options(identify, "16", "Number of samples side by side (default: 2)");
    add_input(identify, arguments_, "input", kDataHelp, false)->required();

    CLI::App& gallery = add("gallery", run_gallery, "List, add or remove a model's known people",
                            "model.npz --add photos_of_ada/ --label Ada --remove s7 -o model.npz");
    add_model(gallery);
    add_output(gallery, "The changed model, which may be the same file", false);
    gallery.add_option("--remove", arguments_.removed, "A person to remove; may be repeated")
        ->type_name("LABEL")
        ->allow_extra_args(false)
        ->take_all();
    CLI::Option* label =
        gallery
            .add_option("--label", arguments_.label, "The person whom all the added samples show")
            ->type_name("LABEL");
    label->needs(add_input(gallery, arguments_, "--add",
                           "Samples to add, after any removal, with their labels", false));
  }

  void add_other_commands() {
    CLI::App& convert = add("convert", run_convert, "Save any input as an array, or draw it",
                            "lfw/ --lfw --min-per-label 60 -o faces.npy");
    add_output(convert, kDataOrSheetHelp);
    add_sheet_options(convert, "32");
    add_input(convert, arguments_, "input", kDataHelp);

    CLI::App& compress = add("compress", run_compress, "Rebuild one picture from a PCA of its rows",
                             "photo.jpg -k 10 -o rebuilt.png");
    add_path(compress, "image", arguments_.input, "An image file")->required();
    add_components(compress);
    add_path(compress, "-o,--output", arguments_.output, "The rebuilt picture, .png");
    add_context(compress, arguments_);

    CLI::App& compare =
        add("compare", run_compare, "Measure how two models differ", "ours.npz theirs.npz faces/");
    add_path(compare, "a", arguments_.model,
             "A model, any .npz with mean and components, or a .mat with mu and coeff")
        ->required();
    add_path(compare, "b", arguments_.other_model, "The model to compare it with")->required();
    add_input(compare, arguments_, "input", "Data to reconstruct with both models", false);

    CLI::App& info =
        add("info", run_info, "Describe a model, or this machine's backends", "model.npz");
    add_path(info, "model", arguments_.model, "A model that fit wrote");
  }

  void add_manifold_commands() {
    LleOptions& options = arguments_.lle;
    CLI::App& lle = add("lle", run_lle, "Find a locally linear embedding",
                        "faces/ -k 2 -o embedding.npy --plot embedding.png");
    add_text(lle, "-k,--components", "K", "Number of dimensions, or intrinsic (default: 2)",
             [&](const std::string& k) { options.components = parse_components(k); });
    add_output(lle, "The coordinates: .npy, .csv or .mat");
    add_plot(lle);
    lle.add_option("--neighbors", options.neighbors,
                   "Number of neighbors per sample (default: 12)");
    lle.add_option("--regularization", options.regularization,
                   "Ridge term, as a fraction of each local Gram matrix's trace (default: 1e-3)");
    lle.add_option("--seed", options.seed, "Seed of the solver's starting vectors (default: 0)");
    CLI::Option* more =
        add_path(lle, "--new", arguments_.new_input, "New samples to place in the embedding");
    more->needs(add_path(lle, "--new-output", arguments_.new_output,
                         "Where to write the new samples' coordinates")
                    ->needs(more));
    add_input(lle, arguments_, "input", kDataHelp);

    CLI::App& dimension =
        add("dimension", run_dimension, "Estimate the data's intrinsic dimension", "faces/");
    dimension.add_option("--min-neighbors", arguments_.dimension.least_neighbors,
                         "Smallest number of neighbors to average over (default: 6)");
    dimension.add_option("--max-neighbors", arguments_.dimension.most_neighbors,
                         "Largest number of neighbors to average over (default: 12)");
    add_input(dimension, arguments_, "input", kDataHelp, false)->required();
  }

  void add_batch() {
    CLI::App& batch = add("batch", run_batch, "Run a queue of jobs, a line of JSON each",
                          "jobs.jsonl --resume\nA job:\n  "
                          R"({"command": "fit", "input": "a.npy", "k": 20, "output": "a.npz"})");
    add_path(batch, "jobs", arguments_.input, "The file of jobs, or - for standard input")
        ->required();
    batch.add_flag("--resume", arguments_.resume, "Skip the jobs that are done and unchanged");
    add_path(batch, "--journal", arguments_.journal,
             "File that records finished jobs (default: JOBS.done)");
    batch
        .add_option("--parallel", arguments_.parallel,
                    "Number of jobs that compute at once (default: one per GPU)")
        ->check(CLI::Range(1, 256));
    add_context(batch, arguments_);
  }

  CLI::App app_{"Exact, fast principal component analysis.", "gpupca"};
  Invocation invocation_;
  Arguments& arguments_ = invocation_.arguments;
};

}  // namespace

Invocation parse_command_line(const std::vector<std::string>& words) {
  return CommandLine().parse(words);
}

bool has_option(const std::string& command, const std::string& flag) {
  static const CommandLine parser;
  return parser.has_option(command, flag);
}

}  // namespace gpupca::app
