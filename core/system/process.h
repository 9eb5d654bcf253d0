// State that belongs to one process: what happens to it at fork and at exit.
#pragma once

#include <atomic>
#include <memory>

namespace gpufilter {

/// Changes in the child of a fork, and at no other time.
[[nodiscard]] unsigned process_generation();

/// Has `before` called ahead of every fork, and `after` called in the parent.
void around_fork(void (*before)(), void (*after)());

/// A value that is made on first use, and made again in a forked child. The parent's is leaked
/// there: its threads are gone, its locks may be held, and its GPU and files are still in use.
template <class T>
class PerProcess {
 public:
  PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() { reset(); }

  /// This process's value, if it has been made.
  [[nodiscard]] T* find() const { return value_in(slot_.load()); }

  template <class Make>
  T& get(const Make& make) {
    Slot* known = slot_.load();
    if (T* value = value_in(known)) return *value;
    std::unique_ptr<Slot> made(new Slot{process_generation(), make()});
    return slot_.compare_exchange_strong(known, made.get()) ? made.release()->value : known->value;
  }

  T& get() {
    return get([] { return T(); });
  }

  void reset() {
    Slot* slot = slot_.exchange(nullptr);
    if (value_in(slot)) delete slot;
  }

 private:
  struct Slot {
    unsigned generation;
    T value;
  };

  static T* value_in(Slot* slot) {
    return slot && slot->generation == process_generation() ? &slot->value : nullptr;
  }

  std::atomic<Slot*> slot_ = nullptr;
};

/// The process's one T. It is never destroyed, since datasets may outlive static destructors.
template <class T>
PerProcess<T>& process_wide() {
  static auto* const instance = new PerProcess<T>;
  return *instance;
}

}  // namespace gpufilter
