#pragma once

#include <filesystem>

#include "gpupca/export.hpp"
#include "gpupca/profile.hpp"

namespace gpupca::io {

/// The file is the profile as a JSON object of objects of numbers.
GPUPCA_API void save_profile(const std::filesystem::path& path, const Profile& profile);
GPUPCA_API Profile load_profile(const std::filesystem::path& path);

}  // namespace gpupca::io
