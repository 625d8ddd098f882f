// The standard library's locks, each held by one function while another waits for it.
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <unistd.h>

#define APART __attribute__((noinline))
using namespace std::chrono_literals;

namespace shop {
struct Till {
    long coins = 0;
    std::mutex guard;
};
std::array<Till, 3> tills;
std::shared_mutex prices;
std::recursive_timed_mutex ledger;
std::mutex door;
std::condition_variable opening;
} // namespace shop

static std::atomic<bool> is_held;
static bool is_open;

// Until the first thread sleeps on a futex inside the object.
template <class Object> static void await_waiter(const Object &object) {
    is_held = true;
    for (unsigned long word = 0; word - (unsigned long)&object >= sizeof object; usleep(500)) {
        FILE *file = fopen("/proc/self/syscall", "r");
        if (fscanf(file, "%*d %lx", &word) != 1)
            word = 0;
        fclose(file);
    }
}

APART void count_coins() {
    std::lock_guard<std::mutex> hold(shop::tills[2].guard);
    await_waiter(shop::tills[2].guard);
}

APART void pay() {
    std::scoped_lock hold(shop::tills[2].guard, shop::tills[0].guard);
    shop::tills[2].coins++;
}

// Only the debug information knows of this one.
static inline __attribute__((always_inline)) void raise_prices() {
    std::unique_lock<std::shared_mutex> hold(shop::prices);
    await_waiter(shop::prices);
}

APART void read_prices() {
    std::shared_lock<std::shared_mutex> hold(shop::prices);
}

APART void correct() {
    std::lock_guard<std::recursive_timed_mutex> hold(shop::ledger);
    await_waiter(shop::ledger);
}

APART void audit() {
    std::lock_guard<std::recursive_timed_mutex> hold(shop::ledger);
    correct();
}

APART void book() {
    std::unique_lock<std::recursive_timed_mutex> hold(shop::ledger, 1000s);
}

APART void open_up() {
    await_waiter(shop::opening);
    std::unique_lock<std::mutex> hold(shop::door);
    is_open = true;
    hold.unlock();
    shop::opening.notify_one();
    is_held = false;
}

APART void queue_up() {
    std::unique_lock<std::mutex> hold(shop::door);
    shop::opening.wait_for(hold, 1000s, [] { return is_open; });
}

template <class Holder> static void meet(Holder holder, void (*waiter)()) {
    is_held = false;
    std::thread thread(holder);
    while (!is_held)
        usleep(500);
    waiter();
    thread.join();
}

int main() {
    meet(count_coins, pay);
    meet([] { raise_prices(); }, read_prices);
    meet(audit, book);
    meet(open_up, queue_up);
}
