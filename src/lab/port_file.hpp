#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"
#include "preload/record.hpp"

namespace ibwarden::lab {

std::vector<PortRecord> port_records(const Fabric& fabric);

// Those records in a file, which the library inside ibsim maps.
class PortFile {
 public:
  PortFile(std::string path, const Fabric& fabric);

  const std::string& path() const { return path_; }
  // Maps every SL to VL0 at this output port, and leaves VL0 alone in its arbitration tables.
  void erase_qos(PortRef port);

 private:
  std::string path_;
  std::vector<std::uint32_t> first_records_;
  std::uint32_t erasures_ = 0;
};

}  // namespace ibwarden::lab
