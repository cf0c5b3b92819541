// The commands of recognition: identify and gallery.

#include <fmt/format.h>

#include <set>

#include "apps/commands.hpp"
#include "apps/findings.hpp"
#include "apps/output.hpp"
#include "apps/sheet_options.hpp"

namespace gpupca::app {
namespace {

const Gallery& gallery_of(const io::SavedModel& saved) {
  if (saved.gallery) return *saved.gallery;
  throw InputError(
      "the model has no gallery; fit it with --gallery, or add people with `gpupca gallery --add`");
}

}  // namespace

Gallery enrolled(const Steps& steps, const Gallery& gallery, const io::Data& data) {
  const std::string& given = steps.arguments.label;
  std::vector<std::string> labels =
      given.empty() ? data.labels : std::vector(data.view.rows, given);
  labels.resize(data.view.rows);
  std::vector<std::string> names;
  const std::set people(gallery.parts().labels.begin(), gallery.parts().labels.end());
  Index unlabeled = 0;
  for (Index row = 0; row < data.view.rows; ++row) {
    names.push_back(io::sample_name(data, row));
    if (!labels[row].empty()) continue;
    labels[row] = names.back();
    if (people.contains(labels[row]))
      throw InputError(fmt::format(
          "'{}' has no label, and a person of that name is in the gallery; give --label",
          labels[row]));
    ++unlabeled;
  }
  if (unlabeled > 0) {
    tell_notes(steps.console,
               {fmt::format("{} sample(s) have no label, so each counts as a person of its own "
                            "name. In a folder, a person's images go into one sub-folder.",
                            unlabeled)});
  }
  return gallery.with(data.rows(), labels, names);
}

void run_identify(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  check_optional_outputs(arguments, {".csv"});
  const io::SavedModel saved = steps.model();
  Gallery gallery = gallery_of(saved);
  io::Data probes = steps.input_for(saved, true);
  gallery = gallery.on(steps.context());
  const Matches matches = gallery.identify(probes.rows(), arguments.match);
  std::optional<io::Figure> sheet;
  if (!arguments.sheet.empty()) {
    probes.schema.image = image_shape_to_draw(arguments, probes.schema);
    sheet = io::match_figure(gallery, probes, matches, rows_to_draw(arguments, probes, 16),
                             arguments.sheet_columns.value_or(2));
  }
  tell_matches(steps.console, gallery, probes, matches, arguments);
  if (!arguments.output.empty()) steps.write_table(io::match_table(gallery, probes, matches));
  if (sheet) steps.write_figure("sheet", arguments.sheet, *sheet);
}

void run_gallery(Steps& steps) {
  const Arguments& arguments = steps.arguments;
  const bool adds = !arguments.input.empty();
  if ((adds || !arguments.removed.empty()) && arguments.output.empty())
    throw InputError("name the changed model with -o; that may be the model's own file");
  Arguments in_place = arguments;
  in_place.model.clear();  // so the output may replace it
  check_optional_outputs(in_place, kModelExtensions);
  io::SavedModel saved = steps.model();
  if (!arguments.removed.empty()) saved.gallery = gallery_of(saved).without(arguments.removed);
  if (adds) {
    const io::Data data = steps.input_for(saved, true);
    saved.gallery =
        enrolled(steps, saved.gallery.value_or(Gallery(saved.model)).on(steps.context()), data);
  }
  if (gallery_of(saved).size() == 0) {
    saved.gallery.reset();
    steps.console.say("gallery", "no one is left, so the model has no gallery");
  }
  if (!arguments.output.empty()) return steps.write_model(saved);
  tell_gallery(steps.console, gallery_of(saved));
  steps.console.print_table(io::people_table(*saved.gallery));
}

}  // namespace gpupca::app
