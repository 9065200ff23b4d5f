#pragma once

#include <string>
#include <string_view>

#include "ibwarden/text/forms.hpp"

// A record's fields are declared once, in a function that serves for reading and for writing:
//
//   void declare(text::Fields& fields, Flow& flow) {
//     fields.required("size", flow.size, text::Range{1, kLargestMessage});
//     fields.required("intervals", flow.intervals, text::List{1, 1000});
//     fields.added("paused_ns", flow.paused);
//     fields.unless_default("failure", flow.failure);
//     declare(fields, flow.totals);  // its fields become this object's
//     fields.check(flow.paused <= flow.totals.elapsed, "it was paused for longer than it ran");
//   }
//
//   text::encode(flow)    text::decode<Flow>(json)
//
// Fields are read in the order of the function, so a bound or an `if` may depend on an earlier one.
// The function must not itself change the record, unless fields.reading().
//
// The last argument of a field is one of these:
//   - nothing, for text::Usual or for a record that has a declare() in its own namespace
//   - a form from forms.hpp, or any other type with their write() and read()
//   - for a record, a function like declare(), such as a lambda that passes on some context
// An optional value takes the form of what it holds, and is null when it is empty.
namespace ibwarden::text {

class Fields {
 public:
  explicit Fields(Json::Object& target) : target_(&target) {}
  explicit Fields(const Json& source) : source_(&source) {}

  bool reading() const { return source_ != nullptr; }

  template <typename T, typename Form = Usual>
  void required(std::string_view name, T& value, const Form& form = {}) {
    if (!reading()) return derived(name, encode(value, form));
    read(name, source_->at(name), value, form);
  }

  // For a field that older files lack. If it is absent, the value is left unchanged.
  template <typename T, typename Form = Usual>
  void added(std::string_view name, T& value, const Form& form = {}) {
    if (!reading()) return derived(name, encode(value, form));
    if (const Json* member = source_->find(name)) read(name, *member, value, form);
  }

  // Left out when it is zero, false or empty.
  template <typename T, typename Form = Usual>
  void unless_default(std::string_view name, T& value, const Form& form = {}) {
    if (reading()) value = T{};
    if (reading() || value != T{}) added(name, value, form);
  }

  // Written for other readers, and not read back.
  void derived(std::string_view name, Json value);
  // Always this text, such as the name of a schema.
  void constant(std::string_view name, std::string_view text);
  // When reading, throws Error unless the condition holds.
  void check(bool condition, std::string_view cause) const;

 private:
  template <typename T, typename Form>
  static void read(std::string_view name, const Json& member, T& value, const Form& form) {
    try {
      decode_into(member, value, form);
    } catch (const Error& error) {
      throw MemberError(name, error);
    }
  }

  Json::Object* target_ = nullptr;
  const Json* source_ = nullptr;
};

// Appends a record's fields to an object.
template <typename T, typename Declare = Usual>
void add_fields(Json::Object& object, const T& record, const Declare& declaration = {}) {
  Fields fields(object);
  declaration(fields, const_cast<T&>(record));  // which only looks at it
}

template <typename T, typename Form>
Json encode(const T& value, const Form& form) {
  if constexpr (kIsOptional<T>) {
    return value ? encode(*value, form) : Json();
  } else if constexpr (std::is_invocable_v<const Form&, Fields&, T&>) {
    Json::Object object;
    add_fields(object, value, form);
    return object;
  } else {
    return form.write(value);
  }
}

template <typename T, typename Form>
void decode_into(const Json& json, T& value, const Form& form) {
  if constexpr (kIsOptional<T>) {
    value.reset();
    if (!json.is_null()) decode_into(json, value.emplace(), form);
  } else if constexpr (std::is_invocable_v<const Form&, Fields&, T&>) {
    Fields fields(json);
    form(fields, value);
  } else {
    form.read(json, value);
  }
}

}  // namespace ibwarden::text
