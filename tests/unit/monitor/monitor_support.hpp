#pragma once

#include <gmock/gmock.h>

#include "ibwarden/monitor/history.hpp"
#include "ibwarden/monitor/history_writer.hpp"
#include "ibwarden/monitor/server.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/os/input.hpp"
#include "support/busy_fabric.hpp"

namespace ibwarden::monitor {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using testing::error_of;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using text::Json;

inline constexpr Time kNewYear = std::chrono::sys_days(2026y / std::chrono::January / 1);

inline std::string joined(const std::vector<SharedText>& pieces) {
  std::string all;
  for (const SharedText& piece : pieces) all += *piece;
  return all;
}

inline Json detail(const Report& report, std::string_view key) {
  return Json(report.details).at(key);
}

}  // namespace ibwarden::monitor
