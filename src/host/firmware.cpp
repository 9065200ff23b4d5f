#include <algorithm>

#include "checks.hpp"
#include "ibwarden/host/rules.hpp"

namespace ibwarden::host {
namespace {

using Version = std::vector<std::uint64_t>;

// From Connect-IB (10) on, the first number is the chip and the rest is the release: 16.35.2000
// for ConnectX-5 and 22.35.2000 for ConnectX-6 Dx are of the same age.
bool is_nvidia_release(const Version& version) {
  return version.size() == 3 && version[0] >= 10 && version[0] < 100 && version[2] >= 1000;
}

bool is_nvidia(const Device& device) {
  return device.name.starts_with("mlx") || device.model.value_or("").starts_with("MT");
}

// Nothing if the device's version cannot be read, or the two follow different makers' numberings.
std::optional<bool> is_older(const Device& device, const Version& minimum) {
  const std::string firmware = device.firmware.value_or("");
  const auto version = qos::parse_firmware_version(firmware.substr(0, firmware.find(' ')));
  if (!version || (is_nvidia_release(minimum) && !is_nvidia(device))) return std::nullopt;
  // The minimum may be cut short, as in 16.35.
  const bool both_name_a_chip =
      is_nvidia(device) && version->size() == 3 && version->front() >= 10 && minimum.front() >= 10;
  if (!both_name_a_chip) return *version < minimum;
  return Version(version->begin() + 1, version->end()) <
         Version(minimum.begin() + 1, minimum.end());
}

void find_differing_firmware(const Inventory& inventory, Findings& findings) {
  std::map<std::string, std::vector<const Device*>> boards;
  for (const Device& device : inventory.devices) {
    const auto board = device.board ? device.board : device.model;
    if (board && device.firmware) boards[*board].push_back(&device);
  }
  for (const auto& [board, devices] : boards) {
    std::map<std::string, std::size_t> counts;
    for (const Device* device : devices) ++counts[*device->firmware];
    const auto usual = std::ranges::max_element(counts.rbegin(), counts.rend(), {},
                                                [](const auto& count) { return count.second; });
    for (const Device* device : devices) {
      if (device->firmware == usual->first) continue;
      findings.add(rules::host_firmware_differs, place_of(*device, *device->firmware),
                   fmt::format("the firmware differs from the usual version, which is {} on {} of "
                               "the {} devices of type {}",
                               usual->first, usual->second, devices.size(), board));
    }
  }
}

}  // namespace

void check_firmware(const Inventory& inventory, const Expectations& expectations,
                    Findings& findings) {
  find_differing_firmware(inventory, findings);
  std::optional<std::string> minimum = expectations.min_firmware;
  if (!minimum && expectations.policy && expectations.policy->roce) {
    minimum = expectations.policy->roce->min_firmware;
  }
  for (const Device& device : inventory.devices) {
    if (device.is_software) continue;
    const auto older =
        minimum ? is_older(device, qos::parse_firmware_version(*minimum).value()) : std::nullopt;
    if (minimum && !older && (!device.firmware || is_nvidia(device))) {
      findings.lack_evidence("the firmware's age", device.name,
                             "the firmware version could not be read");
    } else if (!older) {
      findings.not_checked("the firmware's age", device.name,
                           minimum ? "the firmware version is not numbered like " + *minimum
                                   : "no --min-firmware was given");
    } else if (*older) {
      findings.add(
          rules::host_firmware_old, place_of(device),
          fmt::format("firmware {} is of an older release than {}", *device.firmware, *minimum));
    }
  }
}

}  // namespace ibwarden::host
