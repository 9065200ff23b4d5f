#include "byte_source.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <utf8.h>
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

Descriptor open_within(const std::string& path, std::size_t limit) {
  Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  if (!file || fstat(file.get(), &status) != 0) throw file_error(display_name(path), "read", errno);
  if (std::cmp_greater(status.st_size, limit)) throw too_large(display_name(path), limit);
  return file;
}

ByteSource limited(ByteSource source, std::string name, std::size_t limit) {
  return [source = std::move(source), name = std::move(name), limit,
          total = std::size_t{0}]() mutable {
    throw_if_interrupted();
    std::string piece = source();
    total += piece.size();
    if (total > limit) throw too_large(name, limit);
    return piece;
  };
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

class GzipFile {
 public:
  GzipFile(Descriptor file, std::string name)
      : descriptor_(file.get()), file_(gzdopen(descriptor_, "r"), gzclose), name_(std::move(name)) {
    if (!file_) throw std::bad_alloc();
    file.release();
  }

  std::string next() {
    std::string piece(kPieceSize, 0);
    const int got = gzread(file_.get(), piece.data(), kPieceSize);
    const int system_error = errno;
    throw_if_interrupted();
    int error = Z_OK;
    gzerror(file_.get(), &error);
    if (error == Z_ERRNO) throw file_error(name_, "read", system_error);
    if (error != Z_OK) throw damaged(error == Z_BUF_ERROR ? "is cut short" : "is damaged");
    if (got == 0 && has_text_appended()) throw damaged("is damaged");
    piece.resize(static_cast<std::size_t>(got));
    return piece;
  }

 private:
  // zlib drops what follows the gzip data, and does not tell. Gzip data end with their unpacked
  // size, and appended text in that position reads as a far larger size.
  bool has_text_appended() const {
    std::uint32_t size = 0;
    return gzdirect(file_.get()) == 0 &&
           pread(descriptor_, &size, sizeof size, lseek(descriptor_, -4, SEEK_END)) == 4 &&
           le32toh(size) > gztell(file_.get());
  }

  Error damaged(const std::string& how) const {
    return {FilePlace{name_}, "the gzip data " + how, "copy the file again, in binary mode"};
  }

  int descriptor_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::string name_;
};

ByteSource from_utf16(ByteSource source, bool big_endian, const std::string& name) {
  const auto damaged = [name] {
    return Error(FilePlace{name}, "the UTF-16 text is damaged", "save the file again, as UTF-8");
  };
  return [source = std::move(source), high = big_endian ? 0 : 1, damaged] {
    std::u16string units;
    const auto ends_within_a_pair = [&] { return (units.back() & 0xfc00) == 0xd800; };
    for (std::string piece = source(); !piece.empty(); piece = source()) {
      if (piece.size() % 2 != 0) throw damaged();
      for (std::size_t i = 0; i < piece.size(); i += 2) {
        units +=
            static_cast<char16_t>((piece[i + high] & 0xff) << 8 | (piece[i + 1 - high] & 0xff));
      }
      if (!ends_within_a_pair()) break;
    }
    try {
      return utf8::utf16to8(std::u16string_view(units));
    } catch (const utf8::exception&) {
      throw damaged();
    }
  };
}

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
  const auto next = [file = std::make_shared<Descriptor>(open_within(path, limit)), name] {
    std::string piece(kPieceSize, 0);
    ssize_t got = -1;
    while ((got = read(file->get(), piece.data(), piece.size())) < 0) {
      if (errno != EINTR) throw file_error(name, "read", errno);
      throw_if_interrupted();
    }
    piece.resize(static_cast<std::size_t>(got));
    return piece;
  };
  return limited(next, name, limit);
}

ByteSource gunzipped_source(const std::string& path, std::size_t limit) {
  const std::string name = display_name(path);
  const auto file = std::make_shared<GzipFile>(open_within(path, limit), name);
  return limited([file] { return file->next(); }, name, limit);
}

ByteSource as_utf8(ByteSource source, const std::string& name) {
  std::string head = source();
  const bool big_endian = head.starts_with("\xfe\xff");
  if (big_endian || head.starts_with("\xff\xfe")) {
    source = from_utf16(prefixed(head.substr(2), std::move(source)), big_endian, name);
    head = source();
  }
  if (utf8::starts_with_bom(head.begin(), head.end())) head.erase(0, 3);
  // A reader that skips the lines it does not know would take such a file for an empty one.
  if (head.size() >= 2 && (head[0] == 0) != (head[1] == 0)) {
    throw Error(FilePlace{name}, "this is not text, or it is UTF-16 without a byte-order mark",
                "check that it is the right file, and save it as UTF-8");
  }
  return prefixed(std::move(head), std::move(source));
}

ByteSource with_unix_line_ends(ByteSource source) {
  return converted(std::move(source), LineEndDecoder{});
}

}  // namespace ibwarden::os
