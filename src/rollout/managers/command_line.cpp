#include "managers/command_line.hpp"

#include <getopt.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <filesystem>

#include "ibwarden/text/units.hpp"

namespace ibwarden::rollout {
namespace {

// All of OpenSM's short options, which getopt needs to tell which words are values. The dash keeps
// the words in their order.
constexpr const char* kShortOptions =
    "-F:c:i:w:O:f:ed:D:g:l:L:s:t:a:u:m:X:R:zM:U:S:P:Y:ANZ:WBIQvVhoryxp:n:q:k:C:G:H:";

enum LongOnly : std::uint8_t { sm_sl = 2, nue_lanes, congestion_control };

constexpr std::array<option, 14> kLongOptions = {{
    {"config", required_argument, nullptr, 'F'},
    {"guid", required_argument, nullptr, 'g'},
    {"priority", required_argument, nullptr, 'p'},
    {"routing_engine", required_argument, nullptr, 'R'},
    {"Pconfig", required_argument, nullptr, 'P'},
    {"qos", no_argument, nullptr, 'Q'},
    {"qos_policy_file", required_argument, nullptr, 'Y'},
    {"allow_both_pkeys", no_argument, nullptr, 'W'},
    {"no_part_enforce", no_argument, nullptr, 'N'},
    {"part_enforce", required_argument, nullptr, 'Z'},
    {"sm_sl", required_argument, nullptr, sm_sl},
    {"nue_max_num_vls", required_argument, nullptr, nue_lanes},
    {"congestion_control", no_argument, nullptr, congestion_control},
    {},
}};

void take_option(OpensmCommandLine& line, int option, const std::string& value,
                 const std::string& folder) {
  const std::string path = (std::filesystem::path(folder) / value).lexically_normal();
  switch (option) {
    case 'F': line.opensm_conf = path; break;
    case 'Y': line.settings["qos_policy_file"] = path; break;
    case 'P': line.settings["partition_config_file"] = path; break;
    case 'Q': line.settings["qos"] = "TRUE"; break;
    case 'W': line.settings["allow_both_pkeys"] = "TRUE"; break;
    case 'N': line.settings["no_partition_enforcement"] = "TRUE"; break;
    case 'Z': line.settings["part_enforce"] = value; break;
    case 'R': line.settings["routing_engine"] = value; break;
    case sm_sl: line.settings["sm_sl"] = value; break;
    case nue_lanes: line.settings["nue_max_num_vls"] = value; break;
    case congestion_control: line.settings["congestion_control"] = "TRUE"; break;
    case 'p':
      if (text::parse_unsigned(value)) line.settings["sm_priority"] = value;
      break;
    case 'g':
      // With 0, OpenSM asks which port to take.
      if (const auto guid = std::strtoull(value.c_str(), nullptr, 16)) line.port = Guid{guid};
      break;
    default: break;
  }
}

}  // namespace

OpensmCommandLine read_command_line(std::vector<std::string> words, const std::string& folder) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  OpensmCommandLine line;
  optind = 0;
  opterr = 0;
  for (;;) {
    const int option = getopt_long_only(static_cast<int>(words.size()), argv.data(), kShortOptions,
                                        kLongOptions.data(), nullptr);
    if (option == -1) return line;
    take_option(line, option, optarg != nullptr ? optarg : "", folder);
  }
}

}  // namespace ibwarden::rollout
