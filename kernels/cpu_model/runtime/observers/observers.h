// The observers of a launch. An observer is a class with an `On` for each event that it wants. The compiler picks the
// calls, so an observer costs nothing at any other event, and an event that none wants costs nothing at all.
#pragma once

#include <type_traits>

#include "checks/bounds.h"
#include "checks/cache_lines.h"
#include "checks/hazards.h"
#include "checks/hf32.h"
#include "checks/inputs.h"
#include "checks/leftovers.h"
#include "checks/stale_data.h"
#include "observers/counters.h"
#include "shadow/sync_history.h"

namespace npuci {

// A private `On` would never be called. This makes it a compile error.
template <class Member>
struct AllPublic : Member {
  using Member::On;
};

// Calls its observers in the order of the list.
template <class... Members>
class ObserverList : AllPublic<Members>... {
 public:
  template <class Event>
  [[gnu::always_inline]] void Dispatch(const Event& event) {
    (Offer<Members>(*this, event, kPreferred), ...);
  }
  template <class Member>
  const Member& Get() const {
    return *this;
  }

 private:
  static constexpr int kPreferred = 0;

  template <class Member, class Event>
  [[gnu::always_inline]] static auto Offer(Member& member, const Event& event, int) -> decltype(member.On(event)) {
    member.On(event);
  }
  template <class Member, class Event>
  static void Offer(Member&, const Event&, long) {
    const auto call = [](auto& member, Event& event) -> decltype(member.On(event)) {};
    static_assert(!std::is_invocable_v<decltype(call), Member&, Event&>, "`On` must take a const event");
  }
};

using Observers = ObserverList<SyncHistory, BoundsCheck, HazardCheck, InputCheck, CacheLineCheck, StaleDataCheck,
                               LeftoverCheck, Hf32Check, Counters>;

}  // namespace npuci
