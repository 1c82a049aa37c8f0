#include "securec.h"

#include <cerrno>

namespace {

// The library adds this to a code when it has also cleared the destination.
constexpr errno_t kAndReset = 128;

errno_t CheckDestination(const void *destination, size_t capacity) {
  if (capacity == 0 || capacity > SECUREC_MEM_MAX_LEN) return ERANGE;
  return destination == nullptr ? EINVAL : EOK;
}

}  // namespace

errno_t memmove_s(void *destination, size_t capacity, const void *source, size_t count) {
  if (const errno_t error = CheckDestination(destination, capacity)) return error;
  if (source == nullptr || count > capacity) {
    memset(destination, 0, capacity);
    return (source == nullptr ? EINVAL : ERANGE) | kAndReset;
  }
  memmove(destination, source, count);
  return EOK;
}

errno_t memcpy_s(void *destination, size_t capacity, const void *source, size_t count) {
  return memmove_s(destination, capacity, source, count);
}

errno_t memset_s(void *destination, size_t capacity, int byte, size_t count) {
  if (const errno_t error = CheckDestination(destination, capacity)) return error;
  memset(destination, byte, count < capacity ? count : capacity);
  return count > capacity ? ERANGE | kAndReset : EOK;
}

errno_t strncat_s(char *destination, size_t capacity, const char *source, size_t count) {
  if (const errno_t error = CheckDestination(destination, capacity)) return error;
  const size_t used = strnlen(destination, capacity);
  const size_t added = source == nullptr ? 0 : strnlen(source, count);
  if (source == nullptr || used + added >= capacity) {
    destination[0] = '\0';
    return (source == nullptr ? EINVAL : ERANGE) | kAndReset;
  }
  memcpy(destination + used, source, added);
  destination[used + added] = '\0';
  return EOK;
}

errno_t strcat_s(char *destination, size_t capacity, const char *source) {
  return strncat_s(destination, capacity, source, capacity);
}

errno_t strncpy_s(char *destination, size_t capacity, const char *source, size_t count) {
  if (const errno_t error = CheckDestination(destination, capacity)) return error;
  destination[0] = '\0';
  return strncat_s(destination, capacity, source, count);
}

errno_t strcpy_s(char *destination, size_t capacity, const char *source) {
  return strncpy_s(destination, capacity, source, capacity);
}

int vsnprintf_s(char *destination, size_t capacity, size_t count, const char *format,
                va_list values) {
  if (CheckDestination(destination, capacity) != EOK) return -1;
  const size_t room = count < capacity ? count + 1 : capacity;
  const int length = vsnprintf(destination, room, format, values);
  return static_cast<size_t>(length) < room ? length : -1;
}

int snprintf_s(char *destination, size_t capacity, size_t count, const char *format, ...) {
  va_list values;
  va_start(values, format);
  const int length = vsnprintf_s(destination, capacity, count, format, values);
  va_end(values);
  return length;
}

int sprintf_s(char *destination, size_t capacity, const char *format, ...) {
  va_list values;
  va_start(values, format);
  const int length = vsnprintf_s(destination, capacity, capacity, format, values);
  va_end(values);
  return length;
}
