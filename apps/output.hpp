#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "apps/arguments.hpp"

namespace gpupca::app {

using Extensions = std::vector<std::string_view>;

inline const Extensions kModelExtensions = {".npz", ".mat"};
inline const Extensions kDataExtensions = {".npy", ".csv", ".mat"};
inline const Extensions kFigureExtensions = {".png", ".svg"};
inline const Extensions kDataOrFigureExtensions = {".npy", ".csv", ".mat", ".png", ".svg"};

inline bool is_figure(std::string_view extension) {
  return extension == ".png" || extension == ".svg";
}

/// Checks, before any work, that the output has one of `extensions`, and that it and all other
/// outputs can be written and are no inputs. Returns the output's extension in lower case.
std::string check_outputs(const Arguments& arguments, const Extensions& extensions);
/// The same for a command that needs no -o.
void check_optional_outputs(const Arguments& arguments, const Extensions& extensions);
/// The same for the images of a folder, once it is known which files they are.
void require_spared(const Arguments& arguments, const std::filesystem::path& input,
                    const io::Data& data);

/// Lets `write` end before a signal stops the program, so that no temporary file stays. One that
/// takes long should throw once is_asked_to_stop.
void uninterrupted(const std::function<void()>& write);
bool is_asked_to_stop();

}  // namespace gpupca::app
