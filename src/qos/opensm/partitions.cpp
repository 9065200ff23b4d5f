#include "ibwarden/qos/opensm/partitions.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <map>

#include "c_reading.hpp"

namespace ibwarden::qos::opensm {
namespace {

constexpr std::size_t kLongestPartitionLine = 4094;
constexpr std::size_t kLongestPartitionName = 31;

// OpenSM takes any beginning of a word for the word, even an empty one.
bool abbreviates(std::string_view written, std::string_view word) {
  return word.starts_with(written);
}

// "NAME" or "NAME=VALUE".
struct Item {
  std::string name;
  std::optional<std::string> value;
};

// OpenSM cuts each line up in place, in one buffer for all lines. After a semicolon that starts a
// line it runs past the end, into what earlier lines left there, so the leftovers matter.
class LineBuffer {
 public:
  void load(std::string_view line) {
    std::ranges::copy(line, bytes_.begin());
    bytes_[line.size()] = '\0';
    at_ = 0;
    cut_at('#');
    end_ = rest().size();
  }

  std::string_view rest() const { return bytes_.c_str() + std::min(at_, bytes_.size()); }
  bool past_end() const { return at_ > end_; }
  void skip(std::size_t count) { at_ += count; }
  void skip_blanks() { skip(std::min(rest().size(), rest().find_first_not_of(" \t\n"))); }

  // Ends the text at the next such character, if there is one.
  bool cut_at(char mark) {
    const std::size_t found = rest().find(mark);
    if (found != std::string_view::npos) bytes_[at_ + found] = '\0';
    return found != std::string_view::npos;
  }

  // Takes the items up to the end of the text, or up to and with one named `last`.
  std::vector<Item> items(std::string_view last = "\n") {
    std::vector<Item> taken;
    for (bool more = true; more;) {
      more = cut_at(',');
      const bool has_value = cut_at('=');
      taken.push_back({word()});
      if (has_value) taken.back().value = word();
      more = more && taken.back().name != last;
    }
    return taken;
  }

 private:
  std::string word() {
    skip_blanks();
    const std::size_t length = rest().size();
    std::string trimmed(rest().substr(0, rest().find_last_not_of(" \t\n") + 1));
    for (std::size_t i = trimmed.size(); i < length; ++i) bytes_[at_ + i] = '\0';
    skip(length + 1);
    return trimmed;
  }

  std::string bytes_ = std::string(kLongestPartitionLine + 1, '\0');
  std::size_t at_ = 0;
  std::size_t end_ = 0;
};

class PartitionReader {
 public:
  PartitionReader(const std::string& file, bool qos) : where_{file}, qos_(qos) {
    add({.name = "Default",
         .pkey = kDefaultPartition,
         .grants = {{}, {.who = Grant::Who::manager, .full = true}},
         .where = where_});
  }

  Partitions result;

  // Throws Error where OpenSM gives the file up.
  void read(std::string_view bytes) {
    LinePieces pieces(bytes, kLongestPartitionLine);
    for (Piece piece; pieces.next(piece);) {
      where_.line = piece.line;
      if (piece.continuation && piece.bytes != "\n") {
        say(Oddity::long_line, "OpenSM cuts this line after 4,094 bytes", "break it at a comma");
      }
      buffer_.load(piece.bytes);
      while (read_statement()) continue;
    }
    if (!defined_any_) throw Error({where_.file}, "it defines no partition", "remove the file");
  }

 private:
  // Returns whether a semicolon ended it.
  bool read_statement() {
    buffer_.skip_blanks();
    if (buffer_.rest().empty()) return false;
    if (buffer_.past_end()) {
      say(Oddity::misread_line,
          "after this semicolon OpenSM reads on past the line's end, into a comment or an earlier "
          "line",
          "put the semicolon straight after the last member or flag");
    }
    const bool ends = buffer_.cut_at(';');
    if (buffer_.rest().empty()) buffer_.skip(1);
    if (!current_) read_header();
    for (const Item& item : buffer_.items("mgid")) {
      item.name == "mgid" ? read_group(item) : read_member(item);
    }
    if (ends) current_.reset();
    return ends;
  }

  void read_header() {
    if (!buffer_.cut_at(':')) {
      fail(fmt::format("{} is not the start of a partition", cited(buffer_.rest())),
           "write NAME=PKEY, flags and a colon on one line");
    }
    std::vector<Item> items = buffer_.items();
    current_ = define(items.front());
    defined_any_ = true;
    Partition& partition = result.all[*current_];
    items.erase(items.begin());
    partition.written_sl = sl_among(items, ServiceLevel{0});
    partition.sl = qos_ ? partition.written_sl : ServiceLevel{0};
    partition.where = where_;
    default_membership_ = "limited";
    first_ = 0;
    for (const auto& [flag, value] : items) {
      if (!flag.empty() && abbreviates(flag, "ipoib") && !partition.ipoib) {
        partition.ipoib = true;
        partition.multicast_sls.push_back(partition.sl);
        partition.broadcast = broadcast_group_of(partition, items);
      } else if (!flag.empty() && abbreviates(flag, "defmember") && value) {
        if (is_full_word(*value)) default_membership_ = *value;
      } else if (flag == "indx0") {
        first_ = ++firsts_;
      }
      for (const char* extra : {"scope", "Q_Key", "TClass", "FlowLabel"}) {
        if (!flag.empty() && abbreviates(flag, extra)) partition.extras.insert(extra);
      }
    }
  }

  static std::optional<BroadcastGroup> broadcast_group_of(const Partition& partition,
                                                          const std::vector<Item>& flags) {
    BroadcastGroup group{partition.pkey, partition.sl, 2048, 3};
    for (const auto& [flag, value] : flags) {
      if (flag.empty() || !value) continue;
      const auto code = static_cast<std::uint8_t>(c_number(*value).value);
      if (abbreviates(flag, "scope") && code != 2) return std::nullopt;
      if (abbreviates(flag, "mtu") && code != 0) group.mtu = bytes_of_mtu_code(code);
      if (abbreviates(flag, "rate") && code != 0) group.rate = code;
    }
    const bool is_valid = group.mtu != 0 && gigabits_of_rate_code(group.rate) != 0;
    return is_valid ? std::optional(group) : std::nullopt;
  }

  std::size_t define(Item title) {
    if (!title.value && !title.name.empty() && std::isdigit(title.name.front() & 0xff) != 0) {
      title = {"", title.name};
    }
    std::uint16_t pkey = title.value ? base_pkey(whole_number(*title.value, "a P_Key")) : 0;
    if (pkey == 0) {
      if (const auto named = by_name_.find(title.name); named != by_name_.end()) {
        return named->second;
      }
      while (by_pkey_.contains(++invented_pkey_)) continue;
      if (invented_pkey_ >= kDefaultPartition) fail("no P_Key is left", "define fewer partitions");
      pkey = invented_pkey_;
    }
    if (const auto known = by_pkey_.find(pkey); known != by_pkey_.end()) return known->second;
    if (title.name.empty()) title.name = fmt::format("{:04x}", pkey);
    return add({.name = title.name.substr(0, kLongestPartitionName), .pkey = pkey});
  }

  std::size_t add(Partition partition) {
    by_pkey_.emplace(partition.pkey, result.all.size());
    by_name_.emplace(partition.name, result.all.size());
    result.all.push_back(std::move(partition));
    return result.all.size() - 1;
  }

  ServiceLevel sl_among(const std::vector<Item>& flags, ServiceLevel sl) {
    for (const auto& [flag, value] : flags) {
      if (flag != "sl") continue;  // "s" alone stands for "scope"
      const std::string written = value.value_or("");
      const CNumber found = c_number(written);
      const auto level = static_cast<std::uint32_t>(found.value);
      if (written.empty() || level > 15 ||
          (found.length < written.size() && std::isspace(written[found.length] & 0xff) == 0)) {
        say(Oddity::ignored_value, fmt::format("OpenSM ignores sl={}", cited(written)),
            "use an SL from 0 to 15");
        continue;
      }
      sl = static_cast<ServiceLevel>(level);
      if (found.octal) {
        say(Oddity::octal, fmt::format("sl={} is octal, and so is {}", cited(written), sl),
            "remove the leading zeros");
      }
    }
    return sl;
  }

  void read_group(const Item& item) {
    std::array<unsigned char, 16> gid{};
    if (!item.value || inet_pton(AF_INET6, item.value->c_str(), gid.data()) != 1 ||
        gid.front() != 0xff) {
      say(Oddity::ignored_value, "this mgid is no multicast address, so OpenSM makes no group",
          "write an address that starts with ff");
      return;
    }
    Partition& partition = result.all[*current_];
    partition.extras.insert("mgid");
    partition.multicast_sls.push_back(sl_among(buffer_.items(), partition.sl));
  }

  static std::optional<bool> is_full_word(std::string_view word) {
    if (abbreviates(word, "full") || abbreviates(word, "both")) return true;
    if (abbreviates(word, "limited")) return false;
    return std::nullopt;
  }

  void read_member(const Item& item) {
    if (abbreviates(item.name, "NONE")) return;
    const std::string membership = item.value.value_or(default_membership_);
    const auto full = is_full_word(membership);
    if (!full) {
      say(Oddity::ignored_value,
          fmt::format("OpenSM takes the membership {} as limited", cited(membership)),
          "write full, limited or both, in lower case");
    }
    Grant grant{.full = full.value_or(false),
                .both = full == true && !abbreviates(membership, "full"),
                .first = first_};
    const auto of_type = [&](NodeType type) {
      grant.who = Grant::Who::node_type;
      grant.node_type = type;
    };
    if (abbreviates(item.name, "ALL")) {
      grant.who = Grant::Who::all;
    } else if (abbreviates(item.name, "ALL_CAS")) {
      of_type(NodeType::adapter);
    } else if (abbreviates(item.name, "ALL_SWITCHES")) {
      of_type(NodeType::switch_);
    } else if (abbreviates(item.name, "ALL_ROUTERS")) {
      of_type(NodeType::router);
    } else if (abbreviates(item.name, "SELF")) {
      grant.who = Grant::Who::manager;
    } else {
      grant.who = Grant::Who::port;
      grant.port = Guid{whole_number(item.name, "a port GUID")};
      if (grant.port == Guid{}) fail("0 is not a port GUID", "remove it");
    }
    result.all[*current_].grants.push_back(grant);
  }

  std::uint64_t whole_number(const std::string& written, std::string_view what) {
    const CNumber found = c_number(written);
    if (found.length == 0 || found.length != written.size()) {
      fail(fmt::format("{} is not {}", cited(written), what),
           "correct it, and check that the previous partition ends with a semicolon");
    }
    return found.value;
  }

  [[noreturn]] void fail(std::string cause, std::string remedy) {
    if (cause.find('\r') != std::string::npos) {
      throw Error(where_, "OpenSM takes a carriage return for text", "save it with Unix line ends");
    }
    throw Error(where_, std::move(cause), std::move(remedy));
  }

  void say(Oddity kind, std::string message, std::string remedy) {
    note(result.surprises, {kind, where_, "", std::move(message), std::move(remedy)});
  }

  FilePlace where_;
  bool qos_;
  LineBuffer buffer_;
  std::map<std::uint16_t, std::size_t> by_pkey_;
  std::map<std::string, std::size_t> by_name_;
  std::optional<std::size_t> current_;
  std::uint16_t invented_pkey_ = 0;
  std::string default_membership_;
  unsigned first_ = 0;
  unsigned firsts_ = 0;
  bool defined_any_ = false;
};

}  // namespace

Partitions parse_partitions(const std::string& file, std::optional<std::string_view> bytes,
                            bool qos) {
  PartitionReader reader(file, qos);
  Partitions& partitions = reader.result;
  try {
    if (bytes) reader.read(*bytes);
  } catch (const Error& error) {
    partitions.rejection = error.problems().front();
  }
  partitions.from_a_file = bytes && !partitions.rejection;
  if (!partitions.from_a_file) {
    // An SL that the default partition got before the error stays.
    partitions.all.resize(1);
    Partition& fallback = partitions.all.front();
    fallback.grants = {{.full = true}};
    if (!fallback.ipoib) fallback.multicast_sls.push_back(ServiceLevel{0});
    fallback.ipoib = true;
  }
  std::erase_if(partitions.all, [](const Partition& each) { return each.grants.empty(); });
  return std::move(partitions);
}

const Partition* Partitions::find(std::uint16_t pkey) const {
  const auto found = std::ranges::find(all, base_pkey(pkey), &Partition::pkey);
  return found == all.end() ? nullptr : &*found;
}

const Partition* Partitions::find(std::string_view name) const {
  const auto found = std::ranges::find(all, name, &Partition::name);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace ibwarden::qos::opensm
