#pragma once

#include <memory>

#include "dump_builder.hpp"
#include "ibwarden/os/input.hpp"

namespace ibwarden::formats {

// ibwarden writes this line into the dump of an incomplete scan, so that the dump is not read back
// as a whole fabric.
inline constexpr std::string_view kIncompleteMark = "# Incomplete: part of the fabric was not seen";

// One tool's format. Lines come without their leading blanks.
class DumpFormat {
 public:
  virtual ~DumpFormat() = default;

  virtual std::string_view name() const = 0;
  // Whether the line belongs to this format, even if it is damaged.
  virtual bool owns(std::string_view line) const = 0;
  // False if a line that it owns is damaged.
  virtual bool read(std::string_view line, std::size_t line_number) = 0;
  // Sees each line that no format owns.
  virtual void overhear(std::string_view /*line*/) {}
  virtual void finish() {}
};

std::unique_ptr<DumpFormat> ibnetdiscover_format(DumpBuilder& builder);
std::unique_ptr<DumpFormat> port_list_format(DumpBuilder& builder);
std::unique_ptr<DumpFormat> iblinkinfo_format(DumpBuilder& builder);
std::unique_ptr<DumpFormat> subnet_list_format(DumpBuilder& builder);
std::unique_ptr<DumpFormat> db_csv_format(DumpBuilder& builder);

// Judges by the first bytes of a file.
bool is_db_csv(std::string_view start);

// A file, or the db_csv in a folder of ibdiagnet's.
os::TextInput open_fabric_file(const std::string& path);

Snapshot read_dump(os::TextInput& input);

}  // namespace ibwarden::formats
