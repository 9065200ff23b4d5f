#include "tables.hpp"

#include <set>

#include "c_reading.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::opensm {
namespace {

constexpr std::size_t kMostEntries = 64;

// OpenSM takes a number, or 0 if there is none, then skips one character, whichever it is.
class TableScanner {
 public:
  TableScanner(const TableText& table, Surprises& surprises)
      : table_(table), surprises_(surprises), rest_(table.text) {}

  bool done() const { return rest_.empty(); }
  std::string_view last() const { return last_; }

  std::uint32_t next(char separator) {
    const CNumber found = c_number(rest_);
    last_ = text::trim(rest_.substr(0, found.length));
    if (found.octal) {
      say(Oddity::octal,
          fmt::format("a number with a leading 0 is octal, so {} is {}",
                      cited(rest_.substr(0, rest_.find_first_of(",:"))), found.value),
          "remove the leading zeros");
    }
    const bool ends_well =
        found.length == rest_.size() ? separator == ',' : rest_[found.length] == separator;
    if (!done() && (found.length == 0 || !ends_well) && !malformed_at_) malformed_at_ = rest_;
    rest_.remove_prefix(std::min(rest_.size(), found.length + 1));
    return static_cast<std::uint32_t>(found.value);
  }

  // Once for each kind, since one slip tends to repeat along the line.
  void say(Oddity kind, const std::string& message, std::string remedy) {
    if (!said_.insert(kind).second) return;
    note(surprises_, {kind, table_.where, table_.key, fmt::format("{}: {}", table_.key, message),
                      std::move(remedy)});
  }

  void finish(const std::string& reading, std::string_view form, std::string_view limit) {
    if (malformed_at_) {
      say(Oddity::malformed_table,
          fmt::format("it is malformed at {}, and OpenSM reads it as {}", cited(*malformed_at_),
                      reading),
          fmt::format("write it as {}", form));
    }
    if (!done()) {
      say(Oddity::cut_table, fmt::format("OpenSM reads {}, and drops {}", limit, cited(rest_)),
          "shorten the table");
    }
  }

 private:
  const TableText& table_;
  Surprises& surprises_;
  std::string_view rest_;
  std::string_view last_;
  std::optional<std::string_view> malformed_at_;
  std::set<Oddity> said_;
};

VirtualLane next_lane(TableScanner& scanner, char separator, unsigned modulus) {
  const std::uint32_t written = scanner.next(separator);
  const auto lane = static_cast<VirtualLane>(written % modulus);
  if (written >= modulus) {
    scanner.say(Oddity::wrapped_lane,
                fmt::format("lanes wrap at {}, so {} is {}", modulus, cited(scanner.last()), lane),
                "use lanes 0 to 14");
  }
  return lane;
}

}  // namespace

Setting<SlToVl> parse_sl_to_vl(const TableText& table, Surprises& surprises) {
  TableScanner scanner(table, surprises);
  SlToVl lanes{};
  unsigned count = 0;
  while (count < kServiceLevels && !scanner.done()) lanes.at(count++) = next_lane(scanner, ',', 16);
  if (count < kServiceLevels) {
    scanner.say(Oddity::short_table,
                fmt::format("it lists {} of the 16 SLs, so SL{} and above go to VL0", count, count),
                "list a lane for each of the 16 SLs");
  }
  scanner.finish(spelled(lanes), "16 lanes with commas between them", "16 lanes");
  return {lanes, table.key, table.where};
}

Setting<ArbitrationTable> parse_arbitration(const TableText& table, Surprises& surprises) {
  TableScanner scanner(table, surprises);
  ArbitrationTable entries;
  while (entries.size() < kMostEntries && !scanner.done()) {
    const VirtualLane lane = next_lane(scanner, ':', 15);
    const std::uint32_t weight = scanner.next(',');
    entries.push_back({lane, static_cast<std::uint8_t>(weight)});
    if (weight > 255) {
      scanner.say(Oddity::wrapped_weight,
                  fmt::format("weights wrap at 256, so {} gives {} a weight of {}",
                              cited(scanner.last()), lane, weight % 256),
                  "use weights up to 255, and repeat the lane for more");
    }
  }
  scanner.finish(spelled(entries), "LANE:WEIGHT pairs with commas between them", "64 entries");
  return {std::move(entries), table.key, table.where};
}

std::string spelled(const SlToVl& lanes) {
  std::vector<std::string> words;
  for (const VirtualLane lane : lanes) words.push_back(std::to_string(number(lane)));
  return text::join(words, ",");
}

std::string spelled(const ArbitrationTable& table) {
  std::vector<std::string> words;
  for (const auto& [lane, weight] : table)
    words.push_back(fmt::format("{}:{}", number(lane), weight));
  return text::join(words, ",");
}

}  // namespace ibwarden::qos::opensm
