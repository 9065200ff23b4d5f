#pragma once

#include <boost/algorithm/hex.hpp>

#include <map>
#include <string>

#include "ibwarden/text/fields.hpp"

// How a rollout's messages and records spell what JSON has no type for.
namespace ibwarden::rollout {

// OpenSM's files need not be UTF-8.
struct BytesForm {
  text::Json write(const std::string& bytes) const { return boost::algorithm::hex(bytes); }
  void read(const text::Json& json, std::string& bytes) const {
    try {
      bytes = boost::algorithm::unhex(json.as_string());
    } catch (const boost::algorithm::hex_decode_error&) {
      text::reject(json, "hexadecimal digits");
    }
  }
};

// Values by the keys of opensm.conf.
struct SettingsForm {
  using Settings = std::map<std::string, std::string>;

  text::Json write(const Settings& settings) const {
    return text::Json::Object(settings.begin(), settings.end());
  }
  void read(const text::Json& json, Settings& settings) const {
    for (const auto& [key, value] : json.as_object()) settings[key] = value.as_string();
  }
};

}  // namespace ibwarden::rollout
