// Reads the JSON that a kernel reports while it is compiled. CANN's headers offer no parser.
#include <cerrno>
#include <cstdlib>
#include <locale>
#include <sstream>

#include "stages.h"

namespace opbuild {
namespace rules {
namespace {

class JsonReader {
 public:
  explicit JsonReader(const char *text) : next_(text) {}

  // A field stands at the top, or under "vars" as TBE kernels put it.
  Reported ReadFields() {
    Reported top;
    Reported vars;
    if (Peek() != '\0') ReadObject(0, &top, &vars);
    top.insert(vars.begin(), vars.end());
    return top;
  }

  std::vector<Reported> ReadRecords() {
    Require(Take("{"));
    ReadString();
    Require(Take(":") && Take("["));
    std::vector<Reported> records;
    while (!Take("]")) {
      Require(records.empty() || Take(","));
      records.emplace_back();
      ReadObject(1, &records.back(), nullptr);
    }
    return records;
  }

 private:
  static const int kMaxDepth = 64;

  char Peek() {
    next_ += std::strspn(next_, " \t\r\n");
    return *next_;
  }

  bool Take(const char *word) {
    Peek();
    const bool found = std::strncmp(next_, word, std::strlen(word)) == 0;
    if (found) next_ += std::strlen(word);
    return found;
  }

  static void Require(bool holds) {
    if (!holds) Fail("bad-value", "the kernel's compile info is not valid JSON");
  }

  void ReadObject(int depth, Reported *members, Reported *vars) {
    Require(Take("{"));
    for (bool first = true; !Take("}"); first = false) {
      Require(first || Take(","));
      const std::string name = ReadString();
      Require(Take(":"));
      if (vars && name == "vars" && Peek() == '{') {
        ReadObject(depth + 1, vars, nullptr);
      } else {
        (*members)[name] = ReadValue(depth + 1);
      }
    }
  }

  Value ReadValue(int depth) {
    Require(depth < kMaxDepth);
    if (Peek() == '"') return Text(ReadString());
    if (Peek() == '{') {
      Reported ignored;
      ReadObject(depth, &ignored, nullptr);
      return Value();
    }
    if (Take("[")) {
      Values items;
      while (!Take("]")) {
        Require(items.empty() || Take(","));
        items.push_back(ReadValue(depth + 1));
      }
      return ListOf(std::move(items));
    }
    if (Take("true")) return Bool(true);
    if (Take("false")) return Bool(false);
    return Take("null") ? Value() : ReadNumber();
  }

  Value ReadNumber() {
    const std::string digits(next_, std::strspn(next_, "+-0123456789.eE"));
    next_ += digits.size();
    char *end = nullptr;
    errno = 0;
    const int64_t whole = std::strtoll(digits.c_str(), &end, 10);
    if (!digits.empty() && *end == '\0' && errno == 0) return Int(whole);
    const Value number = ParseDecimal(digits);
    Require(number.known());
    return number;
  }

  std::string ReadString() {
    static const char kEscapes[] = "\"\\/bfnrt";
    Require(Take("\""));
    std::string text;
    for (char c = *next_++; c != '"'; c = *next_++) {
      Require(c != '\0');
      if (c != '\\') {
        text += c;
      } else if (*next_ == 'u') {
        AppendUtf8(text, ReadCodePoint());
      } else {
        const char *escape = std::strchr(kEscapes, *next_++);
        Require(escape != nullptr && *escape != '\0');
        text += "\"\\/\b\f\n\r\t"[escape - kEscapes];
      }
    }
    return text;
  }

  uint32_t ReadCodePoint() {
    Require(*next_++ == 'u' && std::strspn(next_, "0123456789abcdefABCDEF") >= 4);
    const uint32_t unit = std::strtoul(std::string(next_, 4).c_str(), nullptr, 16);
    next_ += 4;
    if (unit < 0xd800 || unit >= 0xdc00) return unit;
    Require(*next_++ == '\\');
    return 0x10000 + ((unit - 0xd800) << 10) + (ReadCodePoint() & 0x3ff);
  }

  static void AppendUtf8(std::string &text, uint32_t code) {
    static const uint8_t kLeads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text += static_cast<char>(kLeads[following] | code >> (6 * following));
    while (following-- > 0) text += static_cast<char>(0x80 | ((code >> (6 * following)) & 0x3f));
  }

  const char *next_;
};

}  // namespace

Value ParseDecimal(const std::string &text) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  double number = 0;
  return stream >> number ? Float(number) : Value();
}

Reported ParseCompileInfo(const char *json) { return JsonReader(json ? json : "").ReadFields(); }
std::vector<Reported> ParseRecords(const char *json) { return JsonReader(json).ReadRecords(); }

}  // namespace rules
}  // namespace opbuild
