#include "byte_source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <zlib.h>

#include <cerrno>
#include <memory>
#include <utility>

#include "ibwarden/os/descriptor.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/os/signals.hpp"

namespace ibwarden::os {
namespace {

constexpr std::size_t kPieceSize = 64 * kKiB;

std::string read_head(const ByteSource& source, std::size_t wanted) {
  std::string head;
  while (head.size() < wanted) {
    const std::string piece = source();
    if (piece.empty()) break;
    head += piece;
  }
  return head;
}

ByteSource prefixed(std::string head, ByteSource rest) {
  return [head = std::move(head), rest = std::move(rest)]() mutable {
    return head.empty() ? rest() : std::exchange(head, {});
  };
}

// Applies `convert` to each piece. A piece that converts to nothing is not the end of the stream.
template <typename Convert>
ByteSource converted(ByteSource source, Convert convert) {
  return [source = std::move(source), convert = std::move(convert)]() mutable {
    for (std::string piece = source(); !piece.empty(); piece = source()) {
      piece = convert(std::move(piece));
      if (!piece.empty()) return piece;
    }
    return std::string();
  };
}

class Inflater {
 public:
  Inflater(ByteSource source, std::string name, std::size_t limit)
      : source_(std::move(source)), name_(std::move(name)), limit_(limit) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  std::string next() {
    std::string piece(kPieceSize, 0);
    stream_.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream_.avail_out = kPieceSize;
    while (stream_.avail_out == kPieceSize && refill()) inflate_some();
    piece.resize(kPieceSize - stream_.avail_out);
    total_ += piece.size();
    if (total_ > limit_) throw too_large(name_, limit_);
    throw_if_interrupted();
    return piece;
  }

 private:
  bool refill() {
    if (stream_.avail_in != 0) return true;
    packed_ = source_();
    if (packed_.empty() && !between_members_) throw damaged("is cut short");
    stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
    stream_.avail_in = static_cast<uInt>(packed_.size());
    return !packed_.empty();
  }

  void inflate_some() {
    const int status = inflate(&stream_, Z_NO_FLUSH);
    between_members_ = status == Z_STREAM_END;
    if (between_members_) inflateReset(&stream_);
    if (status != Z_OK && status != Z_STREAM_END) throw damaged("is damaged");
  }

  Error damaged(const std::string& how) const {
    return {FilePlace{name_}, "the gzip data " + how, "copy the file again, in binary mode"};
  }

  ByteSource source_;
  std::string name_;
  std::size_t limit_;
  std::size_t total_ = 0;
  std::string packed_;
  z_stream stream_{};
  bool between_members_ = false;
};

void append_utf8(std::string& out, char32_t code) {
  const int extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const unsigned lead = extra == 0 ? 0 : 0xff80U >> extra;
  out += static_cast<char>(lead | code >> (6 * extra));
  for (int i = extra - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

struct Utf16Decoder {
  bool big_endian;
  int first_byte = -1;
  char32_t high_surrogate = 0;

  std::string operator()(const std::string& piece) {
    std::string out;
    for (const unsigned char byte : piece) {
      const int first = std::exchange(first_byte, first_byte < 0 ? byte : -1);
      if (first >= 0) add_unit(out, big_endian ? first << 8 | byte : byte << 8 | first);
    }
    return out;
  }

  void add_unit(std::string& out, char32_t unit) {
    constexpr char32_t kReplacement = 0xfffd;
    const char32_t high = std::exchange(high_surrogate, (unit & 0xfc00) == 0xd800 ? unit : 0);
    const bool low = (unit & 0xfc00) == 0xdc00;
    if (high != 0 && low)
      return append_utf8(out, 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)));
    if (high != 0) append_utf8(out, kReplacement);
    if (high_surrogate == 0) append_utf8(out, low ? kReplacement : unit);
  }
};

// "\r\r\n", which a terminal log or a second conversion leaves, is one line end.
struct LineEndDecoder {
  std::size_t returns = 0;

  std::string operator()(std::string piece) {
    if (returns == 0 && piece.find('\r') == std::string::npos) return piece;
    std::string out;
    out.reserve(piece.size());
    for (const char c : piece) {
      if (c == '\r') {
        if (returns++ == 0) out += '\n';
        continue;
      }
      const std::size_t before = std::exchange(returns, 0);
      if (c == '\n' && before != 0) continue;
      if (before > 1) out.append(before - 1, '\n');
      out += c;
    }
    return out;
  }
};

}  // namespace

std::string display_name(const std::string& path) { return path == "-" ? "standard input" : path; }

Error too_large(const std::string& name, std::size_t limit) {
  const std::string size =
      limit >= kMiB ? fmt::format("{} MiB", limit / kMiB) : fmt::format("{} KiB", limit / kKiB);
  return {FilePlace{name}, "is larger than the limit of " + size,
          "check that it is the right file"};
}

ByteSource file_source(const std::string& path, std::size_t limit) {
  const std::string name = display_name(path);
  const auto file =
      std::make_shared<Descriptor>(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  if (!*file || fstat(file->get(), &status) != 0) throw file_error(name, "read", errno);
  if (std::cmp_greater(status.st_size, limit)) throw too_large(name, limit);
  return [file, name, limit, total = std::size_t{0}]() mutable {
    std::string piece(kPieceSize, 0);
    ssize_t got = -1;
    while (got < 0 && *file) {
      throw_if_interrupted();
      got = read(file->get(), piece.data(), piece.size());
      if (got < 0 && errno != EINTR) throw file_error(name, "read", errno);
    }
    if (got == 0) file->close();  // a terminal would wait for a second Ctrl-D
    piece.resize(got < 0 ? 0 : static_cast<std::size_t>(got));
    total += piece.size();
    if (total > limit) throw too_large(name, limit);
    return piece;
  };
}

ByteSource gunzipped(ByteSource source, const std::string& name, std::size_t limit) {
  std::string head = read_head(source, 2);
  const bool packed = head.starts_with("\x1f\x8b");
  source = prefixed(std::move(head), std::move(source));
  if (!packed) return source;
  return [inflater = std::make_shared<Inflater>(std::move(source), name, limit)] {
    return inflater->next();
  };
}

ByteSource as_utf8(ByteSource source) {
  std::string head = read_head(source, 4);
  // With no byte-order mark, UTF-16 shows as ASCII with every second byte zero.
  const auto zeros_from = [&](std::size_t first) {
    return head.size() >= 4 && head[first] == 0 && head[first + 2] == 0 && head[1 - first] != 0;
  };
  const bool big = head.starts_with("\xfe\xff") || zeros_from(0);
  const bool little = head.starts_with("\xff\xfe") || zeros_from(1);
  for (const std::string_view mark : {"\xfe\xff", "\xff\xfe", "\xef\xbb\xbf"}) {
    if (head.starts_with(mark)) head.erase(0, mark.size());
  }
  source = prefixed(std::move(head), std::move(source));
  return big || little ? converted(std::move(source), Utf16Decoder{big}) : source;
}

ByteSource with_unix_line_ends(ByteSource source) {
  return converted(std::move(source), LineEndDecoder{});
}

}  // namespace ibwarden::os
