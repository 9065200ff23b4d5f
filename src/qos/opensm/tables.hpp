#pragma once

#include <string>
#include <string_view>

#include "ibwarden/qos/opensm/options.hpp"

namespace ibwarden::qos::opensm {

// The value of a table key.
struct TableText {
  std::string key;
  FilePlace where;
  std::string_view text;
};

Setting<SlToVl> parse_sl_to_vl(const TableText& table, Surprises& surprises);
Setting<ArbitrationTable> parse_arbitration(const TableText& table, Surprises& surprises);

}  // namespace ibwarden::qos::opensm
