#include <coroutine>
#include <cstdio>

struct Numbers {
    struct promise_type {
        int value;
        Numbers get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() {
            return {};
        }
        std::suspend_always final_suspend() noexcept {
            return {};
        }
        std::suspend_always yield_value(int next) {
            value = next;
            return {};
        }
        void return_void() {
        }
        void unhandled_exception() {
        }
    };
    std::coroutine_handle<promise_type> handle;
};

static int total;

extern "C" int square(int number) {
    return number * number;
}

extern "C" void add(int number) {
    total += number;
}

static Numbers squares() {
    for (int i = 1; i <= 5; i++)
        co_yield square(i);
}

extern "C" void add_all(Numbers numbers) {
    for (numbers.handle.resume(); !numbers.handle.done(); numbers.handle.resume())
        add(numbers.handle.promise().value);
    numbers.handle.destroy();
}

int main() {
    add_all(squares());
    add(100);
    std::printf("total %d\n", total);
}
