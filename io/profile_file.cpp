#include "gpupca/io/profile_file.hpp"

#include <nlohmann/json.hpp>

#include "io/base/files.hpp"

namespace gpupca::io {

void save_profile(const std::filesystem::path& path, const Profile& profile) {
  detail::write_file(path, nlohmann::json(profile).dump(2) + "\n");
}

Profile load_profile(const std::filesystem::path& path) {
  return detail::reading(path, [&] {
    try {
      return nlohmann::json::parse(detail::read_file(path).view).get<Profile>();
    } catch (const nlohmann::json::exception& error) {
      throw InputError(std::string("not a profile of gpupca-bench's: ") + error.what());
    }
  });
}

}  // namespace gpupca::io
